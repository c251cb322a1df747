//! Using the host's widest vectors, whatever processor the program was built for.

/// Whether the host has the vectors that lane loops are compiled for: on x86-64 AVX2 and FMA, and elsewhere its usual ones.
#[inline(always)]
pub(crate) fn has_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Runs `work`, compiled for those vectors with all that is inlined into it. Without them it runs nothing.
///
/// What it writes is passed beside it, since only a parameter is known to overlap nothing else.
#[inline(always)]
pub(crate) fn if_wide_vectors<W: ?Sized, R>(written: &mut W, work: impl FnOnce(&mut W) -> R) -> Option<R> {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    fn widened<W: ?Sized, R>(written: &mut W, work: impl FnOnce(&mut W) -> R) -> R {
        work(written)
    }
    // Without FMA, one float multiply-add takes longer than the rest of a typical loop.
    // SAFETY: the host has the features that `widened` is compiled for.
    #[allow(unsafe_code, unused_unsafe)]
    has_wide_vectors().then(
        #[inline(always)]
        || unsafe { widened(written, work) },
    )
}

/// Runs `work`, with all that is inlined into it compiled for the host's widest vectors.
#[inline(always)]
pub fn with_wide_vectors<R>(mut work: impl FnMut() -> R) -> R {
    if_wide_vectors(
        &mut work,
        #[inline(always)]
        |work| work(),
    )
    .unwrap_or_else(work)
}
