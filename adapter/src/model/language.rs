//! The source languages whose expressions and values are told apart.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    /// Also C++, CUDA, HIP, SYCL and whatever else is not Fortran.
    #[default]
    C,
    Fortran,
}

const C_EXTENSIONS: [&str; 11] = ["c", "cc", "cpp", "cxx", "cu", "cuh", "hip", "hpp", "hxx", "cl", "py"];
const FORTRAN_EXTENSIONS: [&str; 10] = ["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "cuf"];

impl Language {
    /// `None` for a name that does not say, as that of a `.h` or an `.inc` file does not.
    pub fn of_file(file: &str) -> Option<Self> {
        let extension = file.rsplit_once('.')?.1;
        let is_among = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
        is_among(&C_EXTENSIONS).then_some(Self::C).or_else(|| is_among(&FORTRAN_EXTENSIONS).then_some(Self::Fortran))
    }
}
