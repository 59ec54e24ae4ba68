//! clang's offload bundles, of which `.hip_fatbin` holds one for each source file.

use super::device_code::{Image, MAX_SIZE, number, parse_code_object, unzstd};
use crate::vendor::Vendor;
use memchr::memmem;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
/// Bundles start at multiples of this, which tells them from the same letters in data.
const ALIGNMENT: usize = 4096;

pub fn images(section: &[u8]) -> Vec<Image> {
    let starts = (0..section.len()).step_by(ALIGNMENT).map(|at| &section[at..]);
    let read = |bundle: &[u8]| match () {
        () if bundle.starts_with(PLAIN) => entries(bundle),
        () if bundle.starts_with(COMPRESSED) => entries(&unpack(bundle)?),
        () => Some(Vec::new()),
    };
    starts.flat_map(|bundle| read(bundle).unwrap_or_else(|| vec![Image::unreadable(Vendor::Amd)])).collect()
}

fn unpack(bundle: &[u8]) -> Option<Vec<u8>> {
    let header_size = match number(bundle, 4, 2)? {
        1 => 20,
        2 => 24,
        3 => 32,
        _ => return None,
    };
    let packed = bundle.get(header_size..)?;
    match number(bundle, 6, 2)? {
        0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, MAX_SIZE).ok(),
        _ => unzstd(packed),
    }
}

/// A count, and then for each entry its offset, its size, and its id after the id's length.
fn entries(bundle: &[u8]) -> Option<Vec<Image>> {
    let (mut images, mut at) = (Vec::new(), PLAIN.len() + 8);
    for _ in 0..number(bundle, PLAIN.len(), 8)? {
        let (offset, size, id_length) =
            (number(bundle, at, 8)?, number(bundle, at + 8, 8)?, number(bundle, at + 16, 8)?);
        let id = bundle.get(at + 24..)?.get(..id_length)?;
        at += 24 + id_length;
        let Some(dashes) = memmem::find(id, b"--").filter(|_| !id.starts_with(b"host")) else { continue };
        let code = bundle.get(offset..)?.get(..size)?;
        let target = String::from_utf8_lossy(&id[dashes + 2..]).into_owned();
        match parse_code_object(code) {
            Some(image) => images.push(Image { target, ..image }),
            None if code.starts_with(b"\x7fELF") => {}
            // Bitcode or SPIR-V.
            None => images.push(Image::new(Some(Vendor::Amd), target, None)),
        }
    }
    Some(images)
}
