//! Instructions that a program has built, on their way into assembly text.

use opsmith_core::{EncodeError, Inst, Symbol, Target, Text, Value};

/// The number of the label that an instruction names.
pub(crate) fn label_in(inst: &Inst) -> Option<u32> {
    inst.operands()
        .iter()
        .find_map(|operand| if let Value::Symbol(label) = operand.value() { Some(label.id) } else { None })
}

/// Finds why an instruction cannot go into code for `target`, wherever it will stand.
pub(crate) fn check_standing_alone(inst: &Inst, target: &Target, is_label: impl Fn(u32) -> bool) -> Result<(), String> {
    for view in inst.parts() {
        let (desc, name) = (view.desc.on(target), view.desc.name.as_str());
        if !crate::isa(target).named(name).any(|known| known == desc) {
            return Err(format!("`{name}` is not in the instruction set; take the target from an `isa!` that has it"));
        }
        for (declared, operand) in view.declared() {
            match (operand.value(), declared.kind.relative) {
                (Value::Symbol(Symbol { id, relocation: 0, addend: 0 }), true) if is_label(id) => {}
                (_, true) => return Err(format!("`{name}` must go to a label of this code")),
                (Value::Symbol(_), false) => {
                    return Err(format!("`{}` of `{name}` cannot be a label", declared.name.as_str()));
                }
                _ => {}
            }
        }
    }
    // Whether virtual registers suit an instruction's rules shows only once they have their places.
    let has_virtual = inst.operands().iter().any(|operand| matches!(operand.value(), Value::Virtual(_)));
    match inst.clone().choose_form(target) {
        Err(error) if !has_virtual || !inst.desc().on(target).exists_on(target) => Err(error.to_string()),
        _ => Ok(()),
    }
}

/// The line of assembly for an instruction. `label` gives the name for a label's number.
pub(crate) fn line_of(inst: &Inst, target: &Target, label: impl FnOnce(u32) -> String) -> Result<String, EncodeError> {
    let (mut inst, names, mut text) = (inst.clone(), Vec::from_iter(label_in(inst).map(label)), Text::new());
    for operand in inst.operands_mut().iter_mut().filter(|operand| matches!(operand.value(), Value::Symbol(_))) {
        *operand = Value::Symbol(Symbol { id: 0, relocation: 0, addend: 0 }).into();
    }
    inst.choose_form(target)?;
    inst.print(target, &names, &mut text);
    Ok(format!("\t{text}\n"))
}
