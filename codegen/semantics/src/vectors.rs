//! Using the host's widest vectors, whatever processor the program was built for.

/// Proves that the host has the vectors that lane loops are compiled for: on x86-64 AVX2 and FMA, and elsewhere its
/// usual ones.
#[derive(Clone, Copy)]
pub struct WideVectors(());

impl WideVectors {
    #[inline(always)]
    pub(crate) fn of_host() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()));
        #[cfg(not(target_arch = "x86_64"))]
        Some(Self(()))
    }

    /// Runs `work`, compiled for those vectors with all that is inlined into it.
    ///
    /// What it writes is passed beside it, since only a parameter is known to overlap nothing else.
    #[inline(always)]
    pub(crate) fn run<W: ?Sized, R>(self, written: &mut W, work: impl FnOnce(&mut W) -> R) -> R {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
        fn widened<W: ?Sized, R>(written: &mut W, work: impl FnOnce(&mut W) -> R) -> R {
            work(written)
        }
        // Without FMA, one float multiply-add takes longer than the rest of a typical loop.
        // SAFETY: only `of_host` makes `self`, and only if the host has the features that `widened` is compiled for.
        #[allow(unsafe_code, unused_unsafe)]
        unsafe {
            widened(written, work)
        }
    }
}

/// Runs `work`, with all that is inlined into it compiled for the host's widest vectors.
#[inline(always)]
pub fn with_wide_vectors<R>(mut work: impl FnMut() -> R) -> R {
    match WideVectors::of_host() {
        Some(vectors) => vectors.run(
            &mut work,
            #[inline(always)]
            |work| work(),
        ),
        None => work(),
    }
}
