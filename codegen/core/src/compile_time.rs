//! Loops and error messages for constant evaluation, which has neither `for` nor `format!`.

/// A message under construction. Text past the capacity is dropped.
pub(crate) struct Message {
    bytes: [u8; 512],
    len: usize,
}

impl Message {
    pub const fn new() -> Self {
        Self { bytes: [0; 512], len: 0 }
    }

    pub const fn text(mut self, text: &str) -> Self {
        if self.len + text.len() <= self.bytes.len() {
            let (_, free) = self.bytes.split_at_mut(self.len);
            free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    pub const fn number(mut self, number: i64) -> Self {
        if number < 0 {
            self = self.text("-");
        }
        if number / 10 != 0 {
            self = self.number((number / 10).abs());
        }
        let digit = (number % 10).unsigned_abs() as usize;
        self.text("0123456789".split_at(digit).1.split_at(1).0)
    }

    /// Stops the compilation, with the error under the caller's tokens.
    #[track_caller]
    pub const fn fail(self) -> ! {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}

/// Fails with the given pieces in a row: each is a `&str`, or a number in braces.
macro_rules! fail {
    (@ $message:expr;) => { $message.fail() };
    (@ $message:expr; {$number:expr} $(, $($rest:tt)*)?) => {
        $crate::compile_time::fail!(@ $message.number($number as i64); $($($rest)*)?)
    };
    (@ $message:expr; $text:expr $(, $($rest:tt)*)?) => {
        $crate::compile_time::fail!(@ $message.text($text); $($($rest)*)?)
    };
    ($($pieces:tt)*) => { $crate::compile_time::fail!(@ $crate::compile_time::Message::new(); $($pieces)*) };
}
pub(crate) use fail;

/// A `for` loop over a slice that constant evaluation accepts.
macro_rules! each {
    ($item:pat in $slice:expr => $body:block) => {
        let mut rest: &[_] = $slice;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body
        }
    };
    ($index:ident, $item:pat in $slice:expr => $body:block) => {
        let mut count = 0;
        $crate::compile_time::each!($item in $slice => {
            let $index: usize = count;
            count += 1;
            $body
        });
    };
}
pub(crate) use each;
