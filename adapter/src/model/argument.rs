//! A kernel's arguments, as they are known with no debug information: from its signature and its bytes.

use super::frame::parameter_types;
use super::number::{Scalar, little_endian};
use std::ops::Range;

const POINTER_SIZE: usize = 8;
/// GPUs get their memory far above the first 4 GiB, and within the 57 bits that a host can address.
const PLAUSIBLE_POINTERS: Range<u64> = 1 << 32..1 << 57;

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// `None` in a kernel whose name is not mangled, as Triton's are.
    pub type_name: Option<String>,
    /// `None` if its place is not known, or cannot be read.
    pub bytes: Option<Vec<u8>>,
}

/// An argument's type, and its place among the bytes of all.
#[derive(Debug, PartialEq)]
pub struct Parameter {
    pub type_name: Option<String>,
    pub place: Option<Range<usize>>,
}

/// `places` are from the kernel's metadata. Without them, the types give the places up to the first struct.
pub fn parameters(signature: &str, places: Option<Vec<Range<usize>>>) -> Vec<Parameter> {
    let types = parameter_types(signature);
    if let Some(places) = places {
        let mut types = (types.len() == places.len()).then_some(types).into_iter().flatten();
        let typed = |place| Parameter { type_name: types.next().map(str::to_owned), place: Some(place) };
        return places.into_iter().map(typed).collect();
    }
    let mut end = Some(0usize);
    let placed = |name: &str| {
        let place =
            end.zip(size_of(name)).map(|(end, size)| end.next_multiple_of(size)..end.next_multiple_of(size) + size);
        end = place.as_ref().map(|place| place.end);
        Parameter { type_name: Some(name.to_owned()), place }
    };
    types.into_iter().map(placed).collect()
}

fn is_pointer(type_name: &str) -> bool {
    let qualifiers = [" restrict", " __restrict", " const", " volatile"];
    qualifiers.iter().fold(type_name, |name, qualifier| name.trim_end_matches(qualifier)).ends_with(['*', '&'])
}

fn scalar(type_name: &str) -> Option<Scalar> {
    match type_name {
        _ if is_pointer(type_name) => Some(Scalar::Hex(POINTER_SIZE)),
        "bool" => Some(Scalar::Unsigned(1)),
        "__half" => Some(Scalar::F16),
        "__nv_bfloat16" | "__hip_bfloat16" => Some(Scalar::Bf16),
        _ => Scalar::of_c_name(type_name),
    }
}

fn size_of(type_name: &str) -> Option<usize> {
    scalar(type_name).map(Scalar::size)
}

impl Argument {
    /// How to read it, if it is one number or pointer.
    pub fn scalar(&self) -> Option<Scalar> {
        let size = self.bytes.as_ref()?.len();
        match &self.type_name {
            Some(name) => scalar(name).filter(|scalar| scalar.size() == size),
            None => matches!(size, 1 | 2 | 4 | 8).then_some(Scalar::Hex(size)),
        }
    }

    /// The offset and the value of each word that is a pointer, or that looks like one where no type tells.
    pub fn pointers(&self) -> Vec<(usize, u64)> {
        let is_number = self.type_name.as_deref().is_some_and(|name| !is_pointer(name) && scalar(name).is_some());
        let words = self.bytes.iter().filter(|_| !is_number).flat_map(|bytes| bytes.chunks_exact(POINTER_SIZE));
        let numbered = (0..).step_by(POINTER_SIZE).zip(words.map(little_endian));
        numbered.filter(|(_, word)| PLAUSIBLE_POINTERS.contains(word)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(signature: &str) -> Vec<Option<Range<usize>>> {
        parameters(signature, None).into_iter().map(|parameter| parameter.place).collect()
    }

    #[test]
    fn types_give_places_up_to_the_first_struct() {
        assert_eq!(
            places("f(char, float const*, short, double)"),
            [Some(0..1), Some(8..16), Some(16..18), Some(24..32)]
        );
        assert_eq!(places("void f<int, 3>(int, std::array<char*, 2ul>, int*)"), [Some(0..4), None, None]);
        assert_eq!(places("f()"), []);
        assert_eq!(places("triton_kernel"), []);
    }

    #[test]
    fn types_that_do_not_match_the_metadata_are_not_used() {
        let listed = parameters("f(int)", Some(vec![0..8, 8..12]));
        assert!(listed.len() == 2 && listed.iter().all(|parameter| parameter.type_name.is_none()));
    }

    #[test]
    fn a_number_is_no_pointer_however_it_looks() {
        let of = |name: &str| Argument { type_name: Some(name.into()), bytes: Some((1u64 << 40).to_le_bytes().into()) };
        assert_eq!([of("long").pointers(), of("View").pointers()], [vec![], vec![(0, 1 << 40)]]);
    }
}
