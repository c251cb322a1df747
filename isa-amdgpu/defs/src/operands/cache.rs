//! How a memory access uses the caches.
//!
//! The operand is called `cache`. Its low bits are hints, and from gfx12 on two bits for the scope follow. A layout
//! lists just the bits that its processors have, in this order:
//!
//! | processors | vector memory and images | scalar memory |
//! |---|---|---|
//! | up to gfx908 | `glc`, `slc` | `glc`, from gfx8 on |
//! | gfx90a | `glc`, `slc`, `scc` | `glc` |
//! | gfx942, gfx950 | the same bits, called `sc0`, `nt`, `sc1` | `glc` |
//! | gfx10, gfx11 | `glc`, `slc`, `dlc` | `glc`, `dlc` |
//! | gfx12 | three bits of `th`, two of `scope` | two bits of `th`, two of `scope` |
//!
//! So gfx11's buffers have `#[bits(14, 12, 13)] cache: u32`, and gfx12's `#[bits(52..=54, 50..=51)] cache: u32`.
//!
//! gfx12 names the hints by the kind of access, so an instruction takes [`Cache`], [`StoreCache`], [`AtomicCache`] or
//! [`ScalarCache`]. gfx1250's two switches are operands with a bit each, which stand around it:
//! `#[only(gfx1250_insts)] scale_offset: ScaleOffset, cache: Cache, #[only(gfx1250_insts)] nv: Nv`.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Site, Style, Target, Text, operand_type};

use crate::prelude::*;

operand_type! {
    /// How a vector load uses the caches. Before gfx12 it is a sum of [`GLC`](Self::GLC) and its neighbours.
    pub struct Cache(u8) = policy::<Load>();
    /// How a vector store uses the caches.
    pub struct StoreCache(u8) = policy::<Store>();
    /// How a vector atomic uses the caches, and whether it returns the old value.
    pub struct AtomicCache(u8) = policy::<Atomic>();
    /// The same for an addition of floats, which on CDNA 1 cannot return anything.
    pub struct FloatAddCache(u8) = Kind {
        expected: "without `glc`: this processor cannot return the old value of a float addition",
        accepts: Some(|bits, target| !AtomicCache::returns(bits) || target.has::<features::atomic_fadd_rtn_insts>()),
        ..*AtomicCache::KIND
    };
    /// How a scalar access uses the caches. Before gfx12, 1 is `glc` and 2 is `dlc`.
    pub struct ScalarCache(u8) = policy::<Scalar>();
    /// The memory does not change while the kernel runs, so its lines can outlive an invalidation.
    pub struct Nv(bool) = Kind { purposes: purposes::HINT, ..Kind::switch(&["nv", "nonv"]) };
    /// The offset in a register counts elements of the size of the access, and not bytes.
    pub struct ScaleOffset(bool) = Kind::switch(&["scale_offset", "noscale_offset"]);
}

impl Cache {
    /// Before gfx12: coherent across the device.
    pub const GLC: Self = Self(1);
    /// Before gfx12: streaming, so that the second-level cache need not keep the line.
    pub const SLC: Self = Self(2);
    /// On gfx10 and gfx11: the last-level cache need not keep the line.
    pub const DLC: Self = Self(4);
    /// On CDNA 2 and later: coherent across the system.
    pub const SCC: Self = Self(4);
}

impl AtomicCache {
    /// Return the old value. It is the same bit on every generation.
    pub const RETURN: Self = Self(1);

    pub(super) const fn returns(bits: i64) -> bool {
        bits & Self::RETURN.0 as i64 != 0
    }
}

impl std::ops::BitOr for Cache {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

const KEYWORDS: &[&str] = &[
    "glc", "slc", "dlc", "th", "scope", "scc", "sc0", "sc1", "nt", "noglc", "noslc", "nodlc", "noscc", "nosc0",
    "nosc1", "nont",
];
const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const SYSTEM: usize = 3;
/// With the scope of the system, this hint of a load or a store is called `BYPASS`.
const BYPASS: usize = 3;

/// The switches that a processor has, each with its bit, in the order in which they are printed.
type Switches = &'static [(&'static str, i64)];

/// A kind of access, as far as it changes the text.
trait Access {
    /// What the names of its hints start with.
    const PREFIX: &str;
    /// The rest of each name.
    const HINTS: &[&str];
    /// Whether it can go past all caches.
    const BYPASSES: bool = true;

    fn switches(target: &Target) -> Switches {
        if target.has::<condition!(gfx10..)>() {
            &[("glc", 1), ("slc", 2), ("dlc", 4)]
        } else if target.has::<features::gfx940_insts>() {
            &[("sc0", 1), ("nt", 2), ("sc1", 4)]
        } else if target.has::<features::gfx90a_insts>() {
            &[("glc", 1), ("slc", 2), ("scc", 4)]
        } else {
            &[("glc", 1), ("slc", 2)]
        }
    }

    fn hint_name(hint: usize, scope: usize) -> &'static str {
        if Self::BYPASSES && (hint, scope) == (BYPASS, SYSTEM) { "BYPASS" } else { Self::HINTS[hint] }
    }
}

struct Load;
struct Store;
struct Atomic;
struct Scalar;

impl Access for Load {
    const PREFIX: &str = "TH_LOAD_";
    const HINTS: &[&str] = &["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"];
}

impl Access for Store {
    const PREFIX: &str = "TH_STORE_";
    const HINTS: &[&str] = &["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
}

impl Access for Atomic {
    const PREFIX: &str = "TH_ATOMIC_";
    const HINTS: &[&str] =
        &["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RETURN", "CASCADE_NT", "CASCADE_NT_RETURN"];
    const BYPASSES: bool = false;
}

impl Access for Scalar {
    const PREFIX: &str = Load::PREFIX;
    const HINTS: &[&str] = Load::HINTS.split_at(4).0;

    fn switches(target: &Target) -> Switches {
        if target.has::<condition!(gfx10..)>() { &[("glc", 1), ("dlc", 2)] } else { &[("glc", 1)] }
    }
}

const fn policy<A: Access>() -> Kind {
    Kind {
        expected: "a cache policy",
        purposes: purposes::HINT,
        style: Style::Modifier(KEYWORDS),
        print: print::<A>,
        parse: |cursor, reading| {
            let start = *cursor;
            let scoped = reading.target.has::<condition!(gfx12..)>();
            let bits =
                if scoped { parse_scoped::<A>(cursor)? } else { parse_switches(cursor, A::switches(reading.target)) };
            if cursor.offset() == start.offset() {
                return Err(foreign::<A>(cursor, reading.target));
            }
            Ok(Operand::integer(bits))
        },
        ..Kind::NUMBER
    }
}

fn print<A: Access>(text: &mut Text, site: Site<'_>) {
    let bits = site.operand().number();
    if !site.target.has::<condition!(gfx12..)>() {
        let set = A::switches(site.target).iter().filter(|(_, bit)| bits & bit != 0);
        return text.separated(" ", set, |text, (name, _)| text.str(name));
    }
    let (hint, scope) = (bits as usize % A::HINTS.len(), bits as usize / A::HINTS.len() % SCOPES.len());
    if hint != 0 {
        for piece in ["th:", A::PREFIX, A::hint_name(hint, scope), if scope == 0 { "" } else { " " }] {
            text.str(piece);
        }
    }
    if scope != 0 {
        text.setting("scope");
        text.str(SCOPES[scope]);
    }
}

/// Reads switches in any order, each at most once. `no` before one says that it is off.
fn parse_switches(cursor: &mut Cursor<'_>, switches: Switches) -> i64 {
    let (mut seen, mut bits) = (0, 0);
    loop {
        let word = cursor.peek_word();
        let name = word.strip_prefix("no").unwrap_or(word);
        let Some((_, bit)) = switches.iter().find(|(known, bit)| *known == name && seen & bit == 0) else {
            return bits;
        };
        seen |= bit;
        bits |= if name == word { *bit } else { 0 };
        cursor.word();
        cursor.eat(",");
    }
}

/// Reads `th:` and `scope:` in any order, each at most once.
fn parse_scoped<A: Access>(cursor: &mut Cursor<'_>) -> Result<i64, ParseError> {
    let (mut named, mut scope) = (None, None);
    loop {
        if named.is_none() && cursor.eat_word("th") {
            cursor.expect(":")?;
            named = Some(*cursor);
            cursor.word();
        } else if scope.is_none() && cursor.eat_word("scope") {
            cursor.expect(":")?;
            scope = Some(match cursor.peek() {
                b'A'.. => cursor.one_of("`SCOPE_CU`, `SCOPE_SE`, `SCOPE_DEV` or `SCOPE_SYS`", &SCOPES)?,
                _ => cursor.integer_in("a scope", 0, SYSTEM as i64)? as usize,
            });
        } else {
            break;
        }
        cursor.eat(",");
    }
    let scope = scope.unwrap_or(0);
    let hint = named.map_or(Ok(0), |at| hint::<A>(&at, scope))?;
    Ok((scope * A::HINTS.len() + hint) as i64)
}

/// The hint that is named at the cursor. Its name may depend on the scope.
fn hint<A: Access>(at: &Cursor<'_>, scope: usize) -> Result<usize, ParseError> {
    let word = match at.peek_word() {
        "TH_DEFAULT" | "TH_LOAD_RT" | "TH_STORE_RT" | "TH_ATOMIC_RT" => return Ok(0),
        "TH_ATOMIC_RT_RETURN" => "TH_ATOMIC_RETURN",
        word => word,
    };
    let names = || (0..A::HINTS.len()).map(|hint| A::hint_name(hint, scope));
    word.strip_prefix(A::PREFIX).and_then(|name| names().position(|known| known == name)).ok_or_else(|| {
        let (prefix, names, scope) = (A::PREFIX, Vec::from_iter(names()).join(", "), SCOPES[scope]);
        at.expected(format_args!("a hint for this access with `{scope}`: `{prefix}` and one of {names}"))
    })
}

#[cold]
fn foreign<A: Access>(at: &Cursor<'_>, target: &Target) -> ParseError {
    let own = if target.has::<condition!(gfx12..)>() { &[("th:", 0), ("scope:", 0)] } else { A::switches(target) };
    let own = Vec::from_iter(own.iter().map(|(name, _)| *name)).join("`, `");
    at.error(format_args!(
        "on {target} the cache policy of this access is written with `{own}`, not `{}`",
        at.peek_word()
    ))
}
