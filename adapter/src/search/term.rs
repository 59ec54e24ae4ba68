//! Where one term of a condition gets its values, for all lanes that are in the same calls.

use super::coordinates::Coordinate;
use super::scope::Scope;
use super::value::{Doubt, Type, Value};
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Located, Piece, VarLocation};
use crate::model::number::Scalar;
use crate::model::{FrameContext, Lane, type_name};
use regex::Regex;
use std::sync::LazyLock;

static DIRECT_PATH: LazyLock<Regex> = regex!(r"^([A-Za-z_]\w*(?:::\w+)*)((?:\.\w+|\[\d+\])*)$");
static STEP: LazyLock<Regex> = regex!(r"\.(\w+)|\[(\d+)\]");
static QUALIFIER: LazyLock<Regex> = regex!(r"\b(?:const|volatile|(?:__)?restrict(?:__)?)\b");
static INTEGER: LazyLock<Regex> = regex!(r"^(?:enum |(?:(?:unsigned|signed|char|short|int|long|bool|_Bool) ?)+$)");

pub enum Source {
    Coordinate(Coordinate),
    /// It is the same in all the lanes. So is the lack of a value, or of a way to get one.
    Fixed(Result<Value, Doubt>),
    PerWave(Type),
    PerLane(Type, Vec<Piece>),
}

/// A term's values in some lanes of one wave.
pub enum Column {
    Coordinate(Coordinate),
    Shared(Result<Value, Doubt>),
    Each(Vec<Value>),
}

pub const UNDECIDED: Source = Source::Fixed(Err(Doubt::Undecided));

impl Source {
    pub async fn of(debugger: &Debugger, scope: &Scope, term: &str) -> Self {
        match Coordinate::parse(term) {
            Some(coordinate) => Self::Coordinate(coordinate),
            None => Self::of_variable(debugger, scope, term).await.unwrap_or(UNDECIDED),
        }
    }

    async fn of_variable(debugger: &Debugger, scope: &Scope, term: &str) -> Option<Self> {
        let (context, path) = (scope.context, DIRECT_PATH.captures(term)?);
        let (root, steps) = (path.get(1)?, path.get(2)?);
        if scope.members.contains(root.as_str()) {
            return None;
        }
        for step in STEP.captures_iter(steps.as_str()) {
            let whole = debugger.definition(context, &term[..steps.start() + step.get(0)?.start()]).await?;
            step.get(1).map_or_else(|| has_element(&whole, &step[2]), |name| has_field(&whole, name.as_str()))?;
        }
        let definition = debugger.definition(context, term).await?;
        let kind = scalar_type(debugger, context, term, &definition).await?;
        let address = debugger.read_plain(context, format!("&{term}")).await.ok()?;
        let home = if scope.locals.contains(root.as_str()) {
            let value = read(debugger, context, term, kind).await;
            if matches!(&value, Err(Doubt::Unknown(why)) if why.contains("optimized out")) {
                return Some(Self::Fixed(value));
            }
            let address = address.as_deref().map_err(String::as_str);
            let variable = Located { address, type_name: &definition, size: kind.size() };
            debugger.gpu().ok()?.bulk()?.home(debugger, context, variable).await?
        } else if address.is_err() || term == "warpSize" {
            // An enumerator, or another constant.
            VarLocation::Dispatch
        } else {
            VarLocation::Wave
        };
        Some(match home {
            VarLocation::Dispatch => Self::Fixed(read(debugger, context, term, kind).await),
            VarLocation::Wave => Self::PerWave(kind),
            VarLocation::Lane(parts) => Self::PerLane(kind, parts),
        })
    }

    pub async fn column(&self, debugger: &Debugger, context: FrameContext, term: &str, lanes: &[Lane]) -> Column {
        match self {
            Self::Coordinate(coordinate) => Column::Coordinate(*coordinate),
            Self::Fixed(value) => Column::Shared(value.clone()),
            Self::PerWave(kind) => Column::Shared(read(debugger, context, term, *kind).await),
            Self::PerLane(kind, parts) => match read_bits(debugger, context, parts, lanes).await {
                Some(bits) => Column::Each(bits.into_iter().map(|bits| kind.of_bits(bits)).collect()),
                None => Column::Shared(Err(Doubt::Undecided)),
            },
        }
    }
}

async fn read_bits(debugger: &Debugger, context: FrameContext, parts: &[Piece], lanes: &[Lane]) -> Option<Vec<u64>> {
    let mut values = vec![0; lanes.len()];
    for part in parts.iter().rev() {
        let words = debugger.gpu().ok()?.bulk()?.read_part(debugger, context, *part, lanes).await?;
        values.iter_mut().zip(words).for_each(|(bits, word)| *bits = *bits << 32 | u64::from(word));
    }
    Some(values)
}

/// The debugger's own value, exactly.
pub async fn read(debugger: &Debugger, context: FrameContext, term: &str, kind: Type) -> Result<Value, Doubt> {
    let widest = if kind.is_float() { "double" } else { "long long" };
    let reading = debugger.read_plain(context, format!("({widest}){term}")).await.map_err(|_| Doubt::Undecided)?;
    kind.of_printed(&reading.map_err(Doubt::Unknown)?).ok_or(Doubt::Undecided)
}

fn bare(definition: &str) -> String {
    QUALIFIER.replace_all(&type_name::plain(definition), "").trim().to_owned()
}

/// gdb takes `.` on a pointer too, and gives a bit-field the address of its word.
fn has_field(definition: &str, name: &str) -> Option<()> {
    let is_it = |line: &str| {
        let declared = line.trim_end_matches(';').split('[').next().unwrap_or("");
        declared.rsplit([' ', '*']).next() == Some(name) && !line.contains("static ")
    };
    let definition = bare(definition);
    (definition.ends_with('}') && definition.lines().any(is_it)).then_some(())
}

fn has_element(definition: &str, index: &str) -> Option<()> {
    let array = format!("T{}", definition.rsplit('}').next()?);
    let length = *type_name::array_lengths(&array).first()?;
    (index.parse::<usize>().ok()? < length && !type_name::is_reference(&array)).then_some(())
}

async fn scalar_type(debugger: &Debugger, context: FrameContext, term: &str, definition: &str) -> Option<Type> {
    let ask = async |expression| debugger.read_plain(context, expression).await.ok()?.ok();
    let size: usize = ask(format!("sizeof({term})")).await?.parse().ok().filter(|size| [1, 2, 4, 8].contains(size))?;
    let kind = match bare(definition).as_str() {
        pointer if pointer.ends_with('*') => Type::Pointer,
        "double" => Type::Number(Scalar::F64),
        "float" => Type::Number(Scalar::F32),
        "__half" | "_Float16" => Type::Number(Scalar::F16),
        "__nv_bfloat16" | "__bf16" => Type::Number(Scalar::Bf16),
        other if INTEGER.is_match(other) && !other.ends_with(['&', ']']) => {
            let is_signed = debugger.holds(context, &format!("(typeof({term}))-1 < 0")).await.ok()?.ok()?;
            Type::Number(if is_signed { Scalar::Signed(size) } else { Scalar::Unsigned(size) })
        }
        _ => return None,
    };
    (kind.size() == size).then_some(kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_in_the_variable_itself_is_direct() {
        let flags = "@local struct Flags {\n    unsigned int low : 3;\n    char tag[4];\n    float *at;\n    \
                     static int made;\n    int &other;\n}";
        let fields = ["tag", "at", "low", "made", "other", "inherited"].map(|name| has_field(flags, name).is_some());
        assert_eq!(fields, [true, true, false, false, false, false]);
        assert_eq!([" *", " * const @local", " &"].map(|kind| has_field(&format!("{flags}{kind}"), "tag")), [None; 3]);
        let arrays = ["int [4]", "struct P {\n    int a[1];\n} [4]", "int [3]", "int *", "int (*)[4]", "int (&)[4]"];
        assert_eq!(arrays.map(|array| has_element(array, "3").is_some()), [true, true, false, false, false, false]);
    }
}
