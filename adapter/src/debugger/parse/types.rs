//! Types as gdb prints them: `const @generic float (& @local)[5][7]`, and in Fortran `real(kind=4) (0:4,7)`.

use super::library_types;
use crate::model::number::Scalar;
use crate::model::types::{Bounds, Field};
use crate::model::{Language, Type, TypeKind};
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

static SPACES: LazyLock<Regex> = regex!(r" ?@\w+");
static QUALIFIERS: LazyLock<Regex> = regex!(r"^(?:\s*(?:@(\w+)|(?:const|volatile|_*restrict_*)\b))*\s*");
static HEADING: LazyLock<Regex> = regex!(r"^(struct|class|union|enum(?: class)?) ?(.*?)(?: : .*| \[with .*)?$");
static FIELD: LazyLock<Regex> = regex!(r"(?m)^    \S.*?[ *](\w+)(?:\[\d*\])*(?: : (\d+))?;$");
static FORTRAN_ARRAY: LazyLock<Regex> = regex!(r"^(.*?)(?:, allocatable)? \(([-\d:*,]+)\)$");
static FORTRAN_NUMBER: LazyLock<Regex> = regex!(r"(?i)^(integer|real|logical)(?:\((?:kind=)?|\*)?(\d*)\)?$");

const MAX_DEPTH: usize = 32;

/// From `whatis`, or from MI.
pub fn declared_type(text: &str, language: Language) -> Rc<Type> {
    let text = text.trim();
    let own = match language {
        Language::Fortran => fortran(text, 0),
        Language::C => {
            let (base, declarator) = text.split_at(declarator_start(text));
            derived(&Rc::new(named(base)), declarator, 0)
        }
    };
    Rc::new(Type { name: plain(text), ..Rc::unwrap_or_clone(own) })
}

/// From `ptype`, which sees through typedefs and lists a type's members.
pub fn definition(text: &str, language: Language) -> Rc<Type> {
    let body = text.split_once('{').and_then(|(heading, rest)| Some((heading, rest.rsplit_once('}')?)));
    let (Some((heading, (body, declarator))), Language::C) = (body, language) else {
        return native(declared_type(text.lines().next().unwrap_or(""), language));
    };
    let Type { name, storage, .. } = named(heading);
    let heading = &name[QUALIFIERS.find(&name).map_or(0, |found| found.end())..];
    let (tag, name) = HEADING.captures(heading).map_or(("", heading), |found| {
        let [tag, name] = found.extract().1;
        (tag, name)
    });
    let kind = match library_types::kind_of(name) {
        _ if tag.starts_with("enum") => enumeration(body),
        Some(kind) => kind,
        None => TypeKind::Record(fields(body)),
    };
    derived(&Rc::new(Type { name: name.into(), kind, storage }), declarator, 0)
}

/// In a definition, a small float that is no struct is a number to the debugger too.
fn native(own: Rc<Type>) -> Rc<Type> {
    match own.kind {
        TypeKind::Packed(packed) if packed.format.count == 1 => {
            Rc::new(Type { kind: TypeKind::Number(packed.format.scalar), ..Rc::unwrap_or_clone(own) })
        }
        TypeKind::Reference(ref referent) => {
            Rc::new(Type { kind: TypeKind::Reference(native(referent.clone())), ..Type::clone(&own) })
        }
        _ => own,
    }
}

fn enumeration(body: &str) -> TypeKind {
    let listed = || body.split(", ").map(|one| one.split_once(" = ").unwrap_or((one, "0")));
    TypeKind::Enum {
        enumerators: listed().map(|(name, _)| name.rsplit("::").next().unwrap_or(name).into()).collect(),
        fits_int: listed().all(|(_, value)| value.parse::<i32>().is_ok()),
    }
}

fn fields(body: &str) -> Vec<Field> {
    let own = FIELD.captures_iter(body).filter(|found| !found[0].contains("static "));
    let field = |found: regex::Captures| Field {
        name: found[1].into(),
        bits: found.get(2).and_then(|bits| bits.as_str().parse().ok()),
        is_base: stands_for_base(&found[1]),
    };
    own.map(field).collect()
}

/// nvcc describes a base class as a member with a name of this form.
pub fn stands_for_base(member: &str) -> bool {
    member.starts_with("__b_")
}

fn plain(text: &str) -> String {
    SPACES.replace_all(text, "").trim().into()
}

/// Where the `*`, `&`, `[` or `(` of the declarator is. Names have brackets of their own.
fn declarator_start(text: &str) -> usize {
    let mut depth = 0usize;
    let is_start = |&(at, letter): &(usize, char)| {
        let opens_scope = || {
            let is_nested = text[at + 1..].starts_with(['*', '&']);
            !is_nested && text[at..].contains(")::") || text[..at].ends_with("__attribute__ ")
        };
        match letter {
            '*' | '&' | '[' if depth == 0 => return true,
            '(' if depth == 0 && !opens_scope() => return true,
            '<' | '{' | '(' => depth += 1,
            '>' | '}' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    };
    text.char_indices().find(is_start).map_or(text.len(), |(at, _)| at)
}

fn named(base: &str) -> Type {
    let outside_templates = base.split('<').next().into_iter().chain(base.rsplit_once('>').map(|(_, after)| after));
    let storage = outside_templates.filter_map(|part| SPACES.find(part)).next_back();
    let storage = storage.map(|found| found.as_str().trim_start_matches([' ', '@']).to_owned());
    let own = Type { name: plain(base), kind: TypeKind::Opaque, storage };
    let kind = match own.bare_name() {
        "void" => TypeKind::Void,
        "bool" | "_Bool" => TypeKind::Bool,
        // A function that has no debug information.
        name if name.starts_with("<text") => TypeKind::Function,
        name => {
            Scalar::of_c_name(name).map(TypeKind::Number).or_else(|| library_types::kind_of(name)).unwrap_or_default()
        }
    };
    Type { kind, ..own }
}

/// What a declarator such as `* const (*)[4]` makes of a type.
fn derived(inner: &Rc<Type>, declarator: &str, depth: usize) -> Rc<Type> {
    let declarator = &declarator[QUALIFIERS.find(declarator).map_or(0, |found| found.end())..];
    let wrap = |suffix: &str, kind, storage| Rc::new(Type { name: format!("{} {suffix}", inner.name), kind, storage });
    let closed = |close| closing(declarator, close).map(|end| (&declarator[1..end], &declarator[end + 1..]));
    match declarator.chars().next().filter(|_| depth < MAX_DEPTH) {
        Some(operator @ ('*' | '&')) => {
            let rest = declarator[1..].strip_prefix('&').filter(|_| operator == '&').unwrap_or(&declarator[1..]);
            let storage = QUALIFIERS.captures(rest).and_then(|found| Some(found.get(1)?.as_str().to_owned()));
            let kind =
                if operator == '*' { TypeKind::Pointer(inner.clone()) } else { TypeKind::Reference(inner.clone()) };
            derived(&wrap(&operator.to_string(), kind, storage), rest, depth + 1)
        }
        Some('[') => closed(']')
            .map_or(inner.clone(), |(length, rest)| derived(inner, rest, depth + 1).array(length.parse().unwrap_or(0))),
        Some('(') => match closed(')') {
            Some((nested, rest)) if nested.starts_with(['*', '&']) => {
                derived(&derived(inner, rest, depth + 1), nested, depth + 1)
            }
            Some((_, rest)) if rest.trim_start().starts_with('(') => wrap(declarator, TypeKind::Opaque, None),
            _ => wrap(declarator, TypeKind::Function, None),
        },
        _ => inner.clone(),
    }
}

/// Where the bracket that `text` begins with is closed.
fn closing(text: &str, close: char) -> Option<usize> {
    let (open, mut depth) = (text.chars().next()?, 0);
    text.find(|letter| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    })
}

fn fortran(text: &str, depth: usize) -> Rc<Type> {
    let inner =
        |prefix| Some(fortran(text.strip_prefix(prefix)?.strip_suffix(" )").filter(|_| depth < MAX_DEPTH)?, depth + 1));
    let array = || {
        let [element, bounds] = FORTRAN_ARRAY.captures(text).filter(|_| depth < MAX_DEPTH)?.extract().1;
        let bounds = bounds.split(',').map(|own| {
            let (lower, upper) = own.split_once(':').unwrap_or(("1", own));
            Bounds { lower: lower.parse().unwrap_or(1), upper: upper.parse().ok(), is_assumed_size: upper == "*" }
        });
        Some(TypeKind::FortranArray(fortran(element, depth + 1), bounds.collect()))
    };
    let number = || {
        let [class, size] = FORTRAN_NUMBER.captures(text)?.extract().1;
        Some(match (&*class.to_lowercase(), size.parse().unwrap_or(4)) {
            ("logical", _) => TypeKind::Bool,
            ("integer", size @ (1 | 2 | 4 | 8)) => TypeKind::Number(Scalar::Signed(size)),
            ("real", 4) => TypeKind::Number(Scalar::F32),
            ("real", 8) => TypeKind::Number(Scalar::F64),
            _ => return None,
        })
    };
    let is_function = text.ends_with(')') && text.contains(" (") || text.starts_with("<text");
    // cuda-gdb has its own words for a pointer.
    let attributed = || text.strip_prefix("pointer, ").filter(|_| depth < MAX_DEPTH).map(|it| fortran(it, depth + 1));
    let kind = inner("PTR TO -> ( ")
        .or_else(attributed)
        .map(TypeKind::Pointer)
        .or_else(|| inner("REF TO -> ( ").map(TypeKind::Reference))
        .or_else(array)
        .or_else(number)
        .or(is_function.then_some(TypeKind::Function))
        .or_else(|| text.strip_prefix("character*").map(|length| TypeKind::Characters(length.parse().ok())));
    Rc::new(Type { name: text.into(), kind: kind.unwrap_or_default(), storage: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn c(text: &str) -> Rc<Type> {
        declared_type(text, Language::C)
    }

    #[test]
    fn arrays_are_told_from_pointers_to_them() {
        assert_eq!(c("@generic float (& @local)[5][7]").lengths(), [5, 7]);
        assert_eq!(c("@shared float []").lengths(), [0]);
        assert_eq!(c("char *[3]").lengths(), [3]);
        assert_eq!(c("int (*[3])(int)").lengths(), [3]);
        assert_eq!(c("float (*)[7]").pointee().unwrap().name, "float [7]");
        assert!(c("std::unique_ptr<int []>").lengths().is_empty());
        assert_eq!(c("const @generic __half * @parameter").pointee().unwrap().name, "const __half");
        assert_eq!(c("const @generic float (& @local)[5][7]").innermost().bare_name(), "float");
        assert_eq!(c("(anonymous namespace)::Box *").pointee().unwrap().name, "(anonymous namespace)::Box");
    }

    #[test]
    fn a_pointer_into_a_space_is_not_itself_there() {
        let is_there = |text| c(text).storage.as_deref() == Some("slm");
        let there = ["@slm int", "int * @slm", "@slm float [8][8]", "@slm Pair<int *>", "int * @slm[2]"];
        let elsewhere = ["int", "@slm int *", "@slm int &", "sycl::local_accessor<@slm int, 1>"];
        assert_eq!((there.map(is_there), elsewhere.map(is_there)), ([true; 5], [false; 4]));
    }

    #[test]
    fn functions_are_told_from_pointers_to_them() {
        let is_function = |text| c(text).kind == TypeKind::Function;
        assert_eq!(["char *(const char *, int)", "<text variable, no debug info>"].map(is_function), [true; 2]);
        assert_eq!(
            ["void (*)(int)", "main()::Local", "<lambda(int)>", "int (Box::*)(int)"].map(is_function),
            [false; 4]
        );
    }

    #[test]
    fn a_definition_lists_what_lies_in_the_record_itself() {
        let flags = "@local struct Flags : public Base {\n    unsigned int low : 3;\n    char tag[4];\n    float *at;\n    \
                     static int made;\n    int &other;\n}";
        let TypeKind::Record(fields) = &definition(flags, Language::C).kind else { panic!() };
        let fields: Vec<_> = fields.iter().map(|field| (&*field.name, field.bits)).collect();
        assert_eq!(fields, [("low", Some(3)), ("tag", None), ("at", None)]);
        assert!(definition(&format!("{flags} * const @local"), Language::C).pointee().is_some());
        assert_eq!(definition("struct P {\n    int a[1];\n} [4]", Language::C).lengths(), [4]);
        assert!(matches!(definition("struct __half {\n    short __x;\n}", Language::C).kind, TypeKind::Packed(_)));
        assert_eq!(definition("@local __half", Language::C).kind, TypeKind::Number(Scalar::F16));
    }

    #[test]
    fn a_fortran_array_has_its_own_bounds() {
        let bounds = |text| match &declared_type(text, Language::Fortran).kind {
            TypeKind::FortranArray(_, bounds) => bounds.iter().map(|own| (own.lower, own.upper)).collect(),
            _ => Vec::new(),
        };
        assert_eq!(bounds("real(kind=8), allocatable (2,-1:1)"), [(1, Some(2)), (-1, Some(1))]);
        assert_eq!(bounds("Type cell (0:*)"), [(0, None)]);
        assert_eq!(bounds("integer(kind=4)"), []);
        assert_eq!(declared_type("real(kind=4) (integer(kind=4))", Language::Fortran).kind, TypeKind::Function);
    }
}
