//! nvcc's fat binaries, of which `.nv_fatbin` holds one for each source file.

use super::device_code::{Detail, Image, MAX_SIZE, number, parse_code_object, unzstd};
use crate::vendor::Vendor;
use crate::vendor::nvidia::ERROR_BARRIER_OPTION;
use memchr::memmem;

const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const PTX: usize = 1;
const CUBIN: usize = 2;
const LZ4: usize = 0x2000;
const ZSTD: usize = 0x8000;
const ENTRY_HEADER_SIZE: usize = 64;

pub fn images(mut section: &[u8]) -> Vec<Image> {
    let mut images = Vec::new();
    while let Some(start) = memmem::find(section, &MAGIC) {
        let Some(rest) = read_fatbin(&section[start..], &mut images) else {
            images.push(Image::unreadable(Vendor::Nvidia));
            break;
        };
        section = rest;
    }
    images
}

/// Returns what follows it.
fn read_fatbin<'a>(fatbin: &'a [u8], images: &mut Vec<Image>) -> Option<&'a [u8]> {
    let header_size = number(fatbin, 6, 2)?.max(MAGIC.len());
    let (mut entries, rest) = fatbin.get(header_size..)?.split_at_checked(number(fatbin, 8, 8)?)?;
    while !entries.is_empty() {
        let (header, after) =
            entries.split_at_checked(number(entries, 4, 4).filter(|size| *size >= ENTRY_HEADER_SIZE)?)?;
        let (payload, after) = after.split_at_checked(number(header, 8, 8)?)?;
        let kind = number(header, 0, 2)?;
        let target = format!("{}_{}", if kind == CUBIN { "sm" } else { "compute" }, number(header, 28, 4)?);
        let code = unpack(header, payload);
        // A cubin's notes have ptxas's options. For PTX, they are in the header.
        let has_option = |bytes: &[u8]| memmem::find(bytes, ERROR_BARRIER_OPTION.as_bytes()).is_some();
        let was_given_option = has_option(header) || code.as_deref().is_some_and(has_option);
        let detail = match (kind, code) {
            (CUBIN, Some(code)) if code.starts_with(b"\x7fELF") => parse_code_object(&code).map(|image| image.detail),
            (PTX, Some(text)) => detail_of_ptx(&text).map(Some),
            _ => Some(None),
        };
        images.extend(detail.map(|detail| Image {
            has_error_barrier: was_given_option || detail == Some(Detail::Variables),
            ..Image::new(Some(Vendor::Nvidia), target, detail)
        }));
        entries = after;
    }
    Some(rest)
}

fn unpack(header: &[u8], payload: &[u8]) -> Option<Vec<u8>> {
    let (flags, packed) = (number(header, 40, 8)?, payload.get(..number(header, 16, 4)?));
    match () {
        () if flags & ZSTD != 0 => unzstd(packed?),
        () if flags & LZ4 != 0 => {
            lz4_flex::block::decompress(packed?, number(header, 56, 8).filter(|size| *size <= MAX_SIZE)?).ok()
        }
        () => Some(payload.to_vec()),
    }
}

/// `None` if it has no functions.
fn detail_of_ptx(text: &[u8]) -> Option<Detail> {
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    match () {
        () if !has(".entry") && !has(".func") => None,
        () if has(".debug_info") => Some(Detail::Variables),
        () if has(".loc\t") || has(".loc ") => Some(Detail::Lines),
        () => Some(Detail::Nothing),
    }
}
