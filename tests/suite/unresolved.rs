//! The typed structs also hold virtual registers, labels and relocations.

use opsmith::amdgpu::codes::banks;
use opsmith::amdgpu::instructions::{SBranch, SMovB32, VAddF32};
use opsmith::amdgpu::prelude::*;
use opsmith::{Operand, Symbol, Text, Value, Virtual};

use crate::all_targets;

#[test]
fn a_virtual_register_gets_a_form_but_no_bytes_until_it_is_placed() {
    for target in all_targets() {
        let add = VAddF32::new(V::unplaced(7, 0), S::unplaced(8, 1), v(2));
        let mut inst = add.to_inst();
        assert_eq!(
            inst.operands()[1].value(),
            Value::Virtual(Virtual { bank: banks::SGPR, id: 8, offset: 1, width: 1 })
        );
        assert_eq!(VAddF32::from_view(inst.view()), Some(add));
        assert_eq!(inst.choose_form(&target).unwrap(), 4);
        assert!(inst.encode(&target).unwrap_err().to_string().contains("is a virtual register or a symbol"));

        inst.operands_mut()[..2].copy_from_slice(&[v(0).into(), s(5).into()]);
        assert_eq!(inst.encode(&target).unwrap(), VAddF32::new(v(0), s(5), v(2)).encode(&target).unwrap());
    }
}

#[test]
fn a_virtual_register_is_held_to_the_class_of_its_operand() {
    for target in all_targets() {
        let mut inst = VAddF32::new(Operand::from(S::unplaced(0, 0)), v(1), v(2)).to_inst();
        assert_eq!(inst.choose_form(&target).unwrap_err().to_string(), "`vdst` of `v_add_f32` must be a VGPR");
    }
}

#[test]
fn a_symbol_takes_room_and_prints_by_its_name() {
    let (symbol, names) = (Symbol { id: 0, relocation: 0, addend: 0 }, ["table".to_owned()]);
    for target in all_targets() {
        for (mut inst, size, expected) in [
            (SBranch::new(symbol).to_inst(), 4, "s_branch table"),
            (SMovB32::new(s(0), symbol).to_inst(), 8, "s_mov_b32 s0, table"),
        ] {
            assert_eq!(inst.choose_form(&target).unwrap(), size);
            assert!(inst.encode(&target).is_err());
            let mut text = Text::new();
            inst.print(&target, &names, &mut text);
            assert_eq!(text.to_string(), expected);
        }
    }
}
