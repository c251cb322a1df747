//! The compact sort, against the standard one.

use opsmith_codegen::CompactSort;

#[test]
fn it_orders_as_the_standard_stable_sort_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for len in 0..100 {
        let mut ours = Vec::from_iter((0..len).map(|place| (random.u8(..8), place)));
        let mut standard = ours.clone();
        ours.order_by_key(|item| item.0);
        standard.sort_by_key(|item| item.0);
        assert_eq!(ours, standard);
    }
}
