//! Makes subpass inputs, which naga does not have, by editing its SPIR-V.
//!
//! By now each input is fetched in one small function of its own, and used nowhere else.

use naga::FastHashMap;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Function, Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass, Word};

use crate::ShaderError;

/// The `Sampled` operand of an image that is read without a sampler.
const WITHOUT_SAMPLER: u32 = 2;

pub(super) fn patch(words: &[u32], inputs: &[(u32, u32, u32)]) -> Result<Vec<u32>, ShaderError> {
    let parsed = rspirv::dr::load_words(words).map_err(|error| ShaderError::from_chain(&error))?;
    let mut builder = Builder::new_from_module(parsed);
    builder.capability(Capability::InputAttachment);
    let mut image_types = FastHashMap::default();
    for &(group, binding, attachment) in inputs {
        // An input that was only asked for its size, or that another name stands for, is gone.
        let Some(variable) = variable_at(builder.module_ref(), group, binding) else { continue };
        let error =
            |problem| ShaderError::new(format!("the subpass input @group({group}) @binding({binding}) {problem}"));
        let image_type = retype(&mut builder, variable).ok_or_else(|| error("is not an image"))?;
        image_types.insert(variable, image_type);
        builder.decorate(variable, Decoration::InputAttachmentIndex, [Operand::LiteralBit32(attachment)]);
    }
    let int = builder.type_int(32, 1);
    let (pair, zero) = (builder.type_vector(int, 2), builder.constant_bit32(int, 0));
    let here = builder.constant_composite(pair, [zero; 2]);

    let mut module = builder.module();
    module.functions.iter_mut().for_each(|function| patch_function(function, &image_types, here));
    Ok(module.assemble())
}

fn variable_at(module: &Module, group: u32, binding: u32) -> Option<Word> {
    let having = |decoration, number| {
        let tail = [Operand::Decoration(decoration), Operand::LiteralBit32(number)];
        let matching = module.annotations.iter().filter(move |annotation| annotation.operands.ends_with(&tail));
        matching.filter_map(|annotation| operand(annotation, 0))
    };
    having(Decoration::DescriptorSet, group).find(|&id| having(Decoration::Binding, binding).any(|other| other == id))
}

/// Gives a texture variable the type of a subpass input, and returns that image type.
fn retype(builder: &mut Builder, variable: Word) -> Option<Word> {
    let globals = &mut builder.module_mut().types_global_values;
    let position = |globals: &[Instruction], id| globals.iter().position(|global| global.result_id == Some(id));
    // Taken out, to come back after the types that it will need.
    let mut declaration = globals.remove(position(globals, variable)?);
    let old_image = operand(&globals[position(globals, declaration.result_type?)?], 1)?;
    let channel = operand(&globals[position(globals, old_image)?], 0)?;

    let image = builder.type_image(channel, Dim::DimSubpassData, 0, 0, 0, WITHOUT_SAMPLER, ImageFormat::Unknown, None);
    declaration.result_type = Some(builder.type_pointer(None, StorageClass::UniformConstant, image));
    builder.module_mut().types_global_values.push(declaration);
    Some(image)
}

fn patch_function(function: &mut Function, image_types: &FastHashMap<Word, Word>, here: Word) {
    let (mut images, mut fetches) = (Vec::new(), false);
    for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        match (instruction.class.opcode, operand(instruction, 0)) {
            // naga loads a texture at the top of every function that leads to a use of it.
            (Op::Load, Some(variable)) if image_types.contains_key(&variable) => {
                instruction.result_type = image_types.get(&variable).copied();
                images.extend(instruction.result_id);
            }
            (Op::ImageFetch, Some(image)) if images.contains(&image) => {
                let operands = vec![Operand::IdRef(image), Operand::IdRef(here)];
                *instruction =
                    Instruction::new(Op::ImageRead, instruction.result_type, instruction.result_id, operands);
                fetches = true;
            }
            _ => {}
        }
    }
    if fetches {
        // The rest is a bounds check, whose size queries are illegal on a subpass input.
        let needed = [Op::Load, Op::Branch, Op::ImageRead, Op::CompositeExtract, Op::ReturnValue];
        for block in &mut function.blocks {
            block.instructions.retain(|instruction| needed.contains(&instruction.class.opcode));
        }
    }
}

fn operand(instruction: &Instruction, index: usize) -> Option<Word> {
    instruction.operands.get(index)?.id_ref_any()
}
