//! What follows the `=` of a variable.

use opsmith_core::{ParseError, suggestion};
use opsmith_nvptx_defs::text::{Constant, Lookup, Named};
use opsmith_nvptx_defs::types::{DataType, Nature};

use super::tokens::short_decimal;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

/// Each field, and the types that have it.
const FIELDS: &[(&str, &[Opaque])] = {
    use Opaque::{Sampler, Surface, Texture};
    &[
        ("width", &[Texture, Surface]),
        ("height", &[Texture, Surface]),
        ("depth", &[Texture, Surface]),
        ("channel_data_type", &[Texture, Surface]),
        ("channel_order", &[Texture, Surface]),
        ("array_size", &[Texture, Surface]),
        ("normalized_coords", &[Texture]),
        ("num_mipmap_levels", &[Texture]),
        ("num_samples", &[Texture]),
        ("filter_mode", &[Texture, Sampler]),
        ("addr_mode_0", &[Texture, Sampler]),
        ("addr_mode_1", &[Texture, Sampler]),
        ("addr_mode_2", &[Texture, Sampler]),
        ("force_unnormalized_coords", &[Sampler]),
        ("memory_layout", &[Surface]),
    ]
};
const MODES: [&str; 7] = ["nearest", "linear", "wrap", "mirror", "clamp_ogl", "clamp_to_edge", "clamp_to_border"];

/// The values of one variable so far.
struct Data {
    ty: DataType,
    /// Whether the innermost braces are those of a vector, which must be full.
    is_vector: bool,
    keeps: bool,
    bytes: Vec<u8>,
    addresses: Vec<Address>,
}

impl Data {
    #[inline(always)]
    fn push(&mut self, bits: u64) {
        if self.keeps {
            let size = Element::from(self.ty).size() as usize;
            self.bytes.extend_from_slice(&u128::from(bits).to_le_bytes()[..size]);
        }
    }

    fn takes_integers(&self) -> bool {
        self.ty.nature() != Nature::Float
    }

    fn bits(&self, constant: Constant) -> Result<u64, String> {
        let ty = self.ty;
        let takes_floats = ty.nature() == Nature::Bits || matches!(ty, DataType::F32 | DataType::F64);
        match constant {
            Constant::Signed(number) if self.takes_integers() => Ok(number as u64),
            Constant::Unsigned(number) if self.takes_integers() => Ok(number),
            // Only this width is converted. For the others, `ptxas` takes the bits as they are.
            Constant::Double(number) if takes_floats && ty.bits() == 32 => Ok((number as f32).to_bits().into()),
            Constant::Double(number) if takes_floats => Ok(number.to_bits()),
            Constant::Single(bits) if takes_floats => Ok(bits.into()),
            _ if takes_floats => Err(format!("`{ty}` takes a float, such as `1.0`")),
            _ if self.takes_integers() => Err(format!("`{ty}` takes an integer")),
            _ => Err(format!("`{ty}` takes no initial value; declare the variable as `.b{}`", ty.bits())),
        }
    }
}

impl Parser<'_> {
    /// Reads the initial value of `variable`, which may give it its length.
    pub(super) fn initializer(&mut self, variable: &mut Variable, id: VariableId) -> Result<Initializer> {
        let (ty, lanes) = match variable.element {
            Element::Data(ty, lanes) => (ty, lanes),
            Element::Opaque(opaque) => return self.fields(opaque),
        };
        let mut data = Data { ty, is_vector: lanes > 1, keeps: self.keeps, bytes: Vec::new(), addresses: Vec::new() };
        let mut lengths = variable.dimensions.clone();
        lengths.extend(data.is_vector.then_some(u64::from(lanes)));
        let count = self.values(&lengths, &mut data)?;
        if variable.is_unsized() {
            variable.dimensions[0] = count;
        }
        let function = |address: &Address| if let Symbol::Function(id) = address.symbol { Some(id) } else { None };
        if !variable.dimensions.is_empty() {
            let table = if variable.space == StateSpace::Const { Named::Const } else { Named::Global };
            self.functions.list(table.symbol(id.0), data.addresses.iter().filter_map(function));
        }
        Ok(Initializer::Data { bytes: data.bytes, addresses: data.addresses })
    }

    /// Reads the values of an array with these lengths, and says how many the outermost braces have.
    fn values(&mut self, lengths: &[u64], data: &mut Data) -> Result<u64> {
        let Some((&length, inner)) = lengths.split_first() else { return self.value(data).map(|()| 1) };
        let (start, mut count) = (self.tokens.offset(), 0);
        self.tokens.expect(b'{')?;
        while count > 0 || self.tokens.peek() != b'}' {
            if inner.is_empty() && data.takes_integers() {
                count += self.short_decimals(data);
            }
            self.values(inner, data)?;
            count += 1;
            if !self.tokens.eat(b',') {
                break;
            }
        }
        self.tokens.expect(b'}')?;
        if data.is_vector && inner.is_empty() && count != length {
            self.fault(start, format_args!("the vector has {length} lanes, but these are {count} values"));
        } else if count > length && length > 0 {
            self.fault(start, format_args!("the array has room for {length} values, but these are {count}"));
        }
        Ok(count)
    }

    /// Reads all short numbers with a comma that come next, and counts them.
    fn short_decimals(&mut self, data: &mut Data) -> u64 {
        let (all, mut count) = (self.tokens.rest(), 0);
        let mut rest = all;
        while let Some((number, len)) = short_decimal(rest) {
            rest = match &rest[len..] {
                [b',', b' ', after @ ..] | [b',', after @ ..] => after,
                _ => break,
            };
            data.push(number);
            count += 1;
        }
        self.tokens.advance(all.len() - rest.len());
        count
    }

    fn value(&mut self, data: &mut Data) -> Result {
        let start = self.tokens.offset();
        if self.at_address() {
            return self.address(data, None);
        }
        let constant = self.tokens.constant()?;
        let Some(mask) = constant.integer().filter(|_| self.tokens.eat(b'(')) else {
            let bits = data.bits(constant).map(|bits| data.push(bits));
            self.note(start, bits);
            return Ok(());
        };
        let byte = mask.trailing_zeros() as u8 / 8 % 8;
        if mask != 0xff << (8 * byte) {
            self.fault(start, "a mask selects one whole byte, as `0xff` and `0xff00` do");
        }
        if self.at_address() {
            self.require(gates::MASK, start);
            self.address(data, Some(byte))?;
        } else {
            self.require(gates::MASKED_NUMBER, start);
            let selected = Constant::Signed(self.tokens.integer()? >> (8 * byte) & 0xff);
            let bits = data.bits(selected).map(|bits| data.push(bits));
            self.note(start, bits);
        }
        self.tokens.expect(b')')
    }

    fn at_address(&self) -> bool {
        self.tokens.at_name() && self.tokens.peek_text() != "WARP_SZ"
    }

    fn address(&mut self, data: &mut Data, byte: Option<u8>) -> Result {
        let (mut start, mut name) = (self.tokens.offset(), self.tokens.name()?);
        let is_generic = name == "generic" && self.tokens.eat(b'(');
        if is_generic {
            (start, name) = (self.tokens.offset(), self.tokens.name()?);
            self.tokens.expect(b')')?;
        }
        let addend = if self.tokens.eat(b'+') { self.tokens.integer()? } else { 0 };
        let found = self.names.find(name.as_bytes(), start);
        let found = found.ok_or_else(|| ParseError::new(start, format_args!("`{name:.128}` is not declared above")))?;
        let symbol = match (FunctionId::of(found), VariableId::of(found)) {
            (Some(_), _) if is_generic || addend != 0 => {
                return Err(ParseError::new(start, "the address of a function takes no `generic` and no offset"));
            }
            (Some(id), _) => Symbol::Function(id),
            (_, Some(id)) if self.names.variables[id.0 as usize].space.takes_initial_value() => Symbol::Variable(id),
            _ => {
                let message = "an initial address is that of a function, or of a variable in `.global` or `.const`";
                return Err(ParseError::new(start, message));
            }
        };
        if !matches!((data.ty, byte), (DataType::U32 | DataType::U64, _) | (DataType::U8, Some(_))) {
            let ty = data.ty;
            self.fault(start, format_args!("`{ty}` cannot hold an address; use `.u64`, or `.u8` with masks"));
        }
        if data.keeps || matches!(symbol, Symbol::Function(_)) {
            data.addresses.push(Address { offset: data.bytes.len() as u64, symbol, addend, is_generic, byte });
        }
        data.push(0);
        Ok(())
    }

    fn fields(&mut self, opaque: Opaque) -> Result<Initializer> {
        let known = || FIELDS.iter().filter(|(_, types)| types.contains(&opaque)).map(|(name, _)| *name);
        self.tokens.expect(b'{')?;
        if self.tokens.eat(b'}') {
            return Ok(Initializer::Fields(Vec::new()));
        }
        let fields = self.tokens.list(|tokens| {
            let (start, word) = (tokens.offset(), tokens.name()?);
            let name = known().find(|name| *name == word).ok_or_else(|| {
                ParseError::new(
                    start,
                    format_args!("`{opaque}` has no field `{word:.64}`{}", suggestion(word, known())),
                )
            })?;
            tokens.expect(b'=')?;
            match tokens.keyword(|word| MODES.into_iter().find(|mode| *mode == word)) {
                Some(mode) => Ok((name, FieldValue::Word(mode))),
                None if tokens.at_name() => {
                    Err(tokens.expected(format_args!("a number or one of {}", MODES.join(", "))))
                }
                None => Ok((name, FieldValue::Number(tokens.integer()?))),
            }
        })?;
        self.tokens.expect(b'}').map(|()| Initializer::Fields(fields))
    }
}
