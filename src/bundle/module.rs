//! Attaching files to a WebAssembly module, where `zerokiln_core::host` finds them.
//!
//! They become one more data segment behind the module's first memory, which is enlarged to hold them.
//! <https://webassembly.github.io/spec/core/binary/modules.html> has the format.

use prost::encoding::{decode_varint, encode_varint};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::{Error, Result};

const HEADER: &[u8] = b"\0asm\x01\0\0\0";
const PAGE: u64 = 1 << 16;

const MEMORY_SECTION: u8 = 5;
const DATA_SECTION: u8 = 11;
const DATA_COUNT_SECTION: u8 = 12;

/// How a memory section begins that has one memory with no maximum.
const ONE_GROWING_MEMORY: &[u8] = &[1, 0];

/// A segment for the first memory, whose place is the expression `i32.const` … `end`.
const ACTIVE_SEGMENT: u8 = 0;
const I32_CONST: u8 = 0x41;
const END: u8 = 0x0b;

pub fn attach(module: &[u8], files: &[(&str, Vec<u8>)]) -> Result<Vec<u8>> {
    let views = files.iter().map(|(name, bytes)| Ok((*name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes)?)));
    let archive = views.collect::<Result<Vec<_>, _>>().and_then(|views| safetensors::serialize(views, None));
    let archive = archive.map_err(Error::other)?;
    let len = u32::try_from(archive.len()).map_err(|_| Error::input("the model is too large for WebAssembly"))?;
    with_segment(module, &[&len.to_le_bytes(), &archive[..]].concat())
        .ok_or_else(|| Error::failure("the player is not a WebAssembly module as Rust builds them"))
}

fn with_segment(module: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    let mut rest = module.strip_prefix(HEADER)?;
    let mut result = HEADER.to_vec();
    let mut address = None;
    let mut is_attached = false;
    while let Some(&id) = rest.split_off_first() {
        let len = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
        let mut old = rest.split_off(..len)?;
        let mut new = Vec::new();
        match id {
            MEMORY_SECTION => {
                old = old.strip_prefix(ONE_GROWING_MEMORY)?;
                let pages = decode_varint(&mut old).ok()?;
                address = Some(i32::try_from(pages.checked_mul(PAGE)?).ok()?);
                new.extend(ONE_GROWING_MEMORY);
                encode_varint(pages + (data.len() as u64).div_ceil(PAGE), &mut new);
            }
            DATA_SECTION | DATA_COUNT_SECTION => encode_varint(decode_varint(&mut old).ok()?.checked_add(1)?, &mut new),
            _ => {}
        }
        new.extend(old);
        if id == DATA_SECTION {
            new.extend(segment(address?, data));
            is_attached = true;
        }
        result.push(id);
        encode_varint(new.len() as u64, &mut result);
        result.extend(new);
    }
    is_attached.then_some(result)
}

fn segment(address: i32, data: &[u8]) -> Vec<u8> {
    // All five groups of seven bits are written, so that the number's top bit is not taken for a sign.
    let groups = (0..5).map(|group| (address >> (7 * group)) as u8 & 0x7f | if group < 4 { 0x80 } else { 0 });
    let mut bytes: Vec<_> = [ACTIVE_SEGMENT, I32_CONST].into_iter().chain(groups).chain([END]).collect();
    encode_varint(data.len() as u64, &mut bytes);
    bytes.extend(data);
    bytes
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    /// Two pages of memory, and no segment.
    const SMALLEST: &[u8] = b"\0asm\x01\0\0\0\x05\x03\x01\x00\x02\x0b\x01\x00";

    #[test]
    fn the_data_lies_in_a_new_page_behind_the_old_ones() {
        let expected = b"\0asm\x01\0\0\0\x05\x03\x01\x00\x03\x0b\x0c\x01\x00\x41\x80\x80\x88\x80\x00\x0b\x02hi";
        assert_eq!(with_segment(SMALLEST, b"hi").unwrap(), expected);
    }

    #[test]
    fn a_damaged_module_is_refused_or_keeps_its_header() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for _ in 0..20_000 {
            let mut module = SMALLEST.to_vec();
            module.extend((0..rng.random_range(0..12)).map(|_| rng.random::<u8>()));
            let place = rng.random_range(0..module.len());
            module[place] = rng.random();
            assert!(with_segment(&module, b"hi").is_none_or(|result| result.starts_with(HEADER)));
        }
    }
}
