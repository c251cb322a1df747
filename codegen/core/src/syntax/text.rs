//! An output buffer for assembly text.
//!
//! `core::fmt` would take most of the time of a disassembler. Here a short piece is copied at a fixed size and the
//! excess cut off again, which compiles to a few moves.

use std::fmt;

/// The digits of each number below 1000, and their count.
static SMALL_DECIMALS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < table.len() {
        let digits = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        table[number] = match number {
            0..10 => [digits[2], 0, 0, 1],
            10..100 => [digits[1], digits[2], 0, 2],
            _ => [digits[0], digits[1], digits[2], 3],
        };
        number += 1;
    }
    table
};

/// Text that is being written.
#[derive(Clone, Default)]
pub struct Text {
    /// The text, and room after it.
    bytes: Vec<u8>,
    len: usize,
}

impl Text {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// The UTF-8 written so far.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// How many bytes have been written.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing has been written.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Takes back everything after an earlier [`len`](Self::len).
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Writes a string.
    #[inline]
    pub fn str(&mut self, text: &str) {
        self.room(text.len()).copy_from_slice(text.as_bytes());
        self.len += text.len();
    }

    /// Writes a space, and with `comma` a comma before it.
    #[inline(always)]
    pub(crate) fn separator(&mut self, comma: bool) {
        self.first_of(if comma { b", " } else { b"  " }, 1 + usize::from(comma));
    }

    /// Writes `keyword:`.
    #[inline]
    pub fn setting(&mut self, keyword: &str) {
        self.str(keyword);
        self.str(":");
    }

    /// Writes spaces until there are `len` bytes.
    #[inline]
    pub fn pad_to(&mut self, len: usize) {
        let count = len.saturating_sub(self.len);
        self.room(count).fill(b' ');
        self.len += count;
    }

    /// The `count` bytes after the text.
    #[inline(always)]
    fn room(&mut self, count: usize) -> &mut [u8] {
        let (start, end) = (self.len, self.len + count);
        if end > self.bytes.len() {
            self.grow(end);
        }
        &mut self.bytes[start..end]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, len: usize) {
        self.bytes.resize(len + len.clamp(64, 4096), 0);
    }

    /// Has `fill` write into the next `N` bytes, and keeps as many of them as it returns.
    #[inline(always)]
    pub(crate) fn write<const N: usize>(&mut self, fill: impl FnOnce(&mut [u8]) -> usize) {
        self.len += fill(self.room(N));
    }

    #[inline(always)]
    pub(crate) fn first_of<const N: usize>(&mut self, bytes: &[u8; N], count: usize) {
        self.room(N).copy_from_slice(bytes);
        self.len += count;
    }

    /// Writes a number in decimal.
    #[inline]
    pub fn decimal(&mut self, number: i64) {
        match SMALL_DECIMALS.get(number as usize) {
            Some(&digits) => self.first_of(&digits, digits[3].into()),
            None => self.str(itoa::Buffer::new().format(number)),
        }
    }

    /// Writes an ASCII character and a number in decimal, as in `v12`.
    #[inline(always)]
    pub fn lettered(&mut self, letter: u8, number: u32) {
        match SMALL_DECIMALS.get(number as usize) {
            Some(&digits) => {
                let bytes = (u32::from_le_bytes(digits) << 8 | u32::from(letter)).to_le_bytes();
                self.first_of(&bytes, usize::from(digits[3]) + 1);
            }
            None => self.lettered_large(letter, number),
        }
    }

    #[cold]
    fn lettered_large(&mut self, letter: u8, number: u32) {
        self.first_of(&[letter], 1);
        self.decimal(number.into());
    }

    /// Writes a number as `0x1f`.
    #[inline]
    pub fn hex(&mut self, number: u64) {
        self.str("0x");
        self.hex_digits(number, (67 - (number | 1).leading_zeros() as usize) / 4, b'a');
    }

    /// Writes a number as `0x1f` or `-0x1f`.
    pub fn signed_hex(&mut self, number: i64) {
        if number < 0 {
            self.str("-");
        }
        self.hex(number.unsigned_abs());
    }

    /// Writes the last `count` hexadecimal digits of a number, 1 to 16, in lower case.
    #[inline]
    pub fn lower_digits(&mut self, number: u64, count: usize) {
        self.hex_digits(number, count, b'a');
    }

    /// Writes the last `count` hexadecimal digits of a number, 1 to 16, in upper case.
    #[inline]
    pub fn upper_digits(&mut self, number: u64, count: usize) {
        self.hex_digits(number, count, b'A');
    }

    #[inline]
    fn hex_digits(&mut self, number: u64, count: usize, ten: u8) {
        // Spreads the nibbles of a word over eight bytes, and turns them into digits all at once.
        let eight = |word: u32| {
            let spread = (u64::from(word) | u64::from(word) << 16) & 0x0000_ffff_0000_ffff;
            let spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
            let nibbles = (spread | spread << 4) & 0x0f0f_0f0f_0f0f_0f0f;
            let letters = (nibbles + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
            (nibbles + 0x3030_3030_3030_3030 + letters * u64::from(ten - b'0' - 10)).to_be_bytes()
        };
        let aligned = number << (64 - 4 * count);
        self.first_of(&eight((aligned >> 32) as u32), count.min(8));
        if count > 8 {
            self.first_of(&eight(aligned as u32), count - 8);
        }
    }

    /// Writes each item with `write`, and `separator` between them.
    #[inline]
    pub fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.str(separator);
            }
            write(self, item);
        }
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.str(text);
        Ok(())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}
