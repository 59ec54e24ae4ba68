use super::*;
use proptest::prelude::*;

#[test]
fn effects_are_recognised() {
    for text in [
        "i++",
        "--i",
        "a = 1",
        "a+=1",
        "a<<=1",
        "launch_missiles()",
        "v.clear ()",
        "f<int>(1)",
        "f<T, 3>(x)",
        "(*f)(1)",
        "table[0](1)",
        "$_shell(\"ls\")",
        "a[i = 2]",
        "isnan(next())",
        "(p->*method)(1)",
        "x = = 1",
    ] {
        assert!(may_have_effects(text), "{text}");
    }
    for text in [
        "a == 1",
        "a <= b",
        "a != b",
        "(float)(a + b)",
        "sizeof(a)",
        "*(float (*)[4])p",
        "c == '='",
        "$_streq(a, \"f()\")",
        "tid < 5 || tid > (3 * 3)",
        "a < b & c > (d)",
        "i < n >> (k)",
        "float(x)",
        "(*(float *)(local#0x40)) + t",
        "static_cast<int>(x)",
        "isnan(x)",
        "sizeof(f())",
        "(T)(x)",
    ] {
        assert!(Expr::c(text).is_parsed() && !may_have_effects(text), "{text}");
    }
}

#[test]
fn members_functions_and_types_are_not_variables() {
    let names = Expr::c("tile[p.key + q->weight] + $v3 + 0x1f + (real)fabs(x) + sizeof(struct s *)").variables();
    assert_eq!(Vec::from_iter(names), ["p", "q", "tile", "x"]);
}

#[test]
fn what_the_user_wrote_is_what_the_debugger_reads() {
    for text in [
        "(a) - b * (c + 1)",
        "*(@shared const unsigned char*)0x400@16",
        "ns::Box<int, 4>::size + ::g",
        "'k.cu'::count",
        "a ? b : c ? d : e",
        "- -x + !!y",
        "{1, 2}[i]",
        "p->a.b[2]++",
        "(std::vector<int> *)p",
        "1.5e-3f + 0x1p+3",
        "s == \"a, \\\"b\"",
        "x = y = 3",
        "größe + 'é'",
        "dynamic_cast<Box<int> >(*p).Base::id",
        "(void (*)(int))f",
    ] {
        let parsed = Expr::c(text);
        assert!(parsed.is_parsed(), "{text}");
        assert_eq!(parsed.to_string(), text);
    }
}

#[test]
fn a_type_decides_what_a_bracket_means() {
    let text = "(real) - x + (f)(y)";
    assert_eq!(Vec::from_iter(Expr::c(text).ambiguous_names()), ["f", "real"]);
    let known = Expr::parse_knowing(text, Language::C, &[("real".into(), true), ("f".into(), false)].into());
    assert_eq!((known.to_string().as_str(), known.has_effects()), ("(real)-x + (f)(y)", true));
}

#[test]
fn fortran_is_parsed_and_printed_in_its_own_way() {
    let print =
        |text| Some(Expr::parse(text, Language::Fortran)).filter(Expr::is_parsed).unwrap().print(Language::Fortran);
    assert_eq!(print("Top%u(1:n:2,:,::3).GT.1.d0.and..not.i.eq.2"), "top%u(1:n:2, :, ::3) > 1.d0 .and. .not. i == 2");
    assert_eq!(print("1.eq.a**2**x/=1."), "1 == a ** 2 ** x /= 1.");
    assert_eq!(print("name=='it''s'.or.m::v"), "name == 'it''s' .or. m::v");
    assert_eq!(Expr::c("!(p->a != 1) && b[2]").print(Language::Fortran), ".not. (p%a /= 1) .and. b(2)");
}

#[test]
fn a_name_from_debug_information_is_a_name_or_nothing() {
    for name in ["$_shell(\"x\")", "$pc", "a+b", "f()", "a b", "", "a\nshell x", "_vptr.Shape", "1"] {
        assert_eq!((Expr::variable(name), Expr::c("a").member(name)), (None, None), "{name}");
    }
    for name in ["int)f(),(int", "$_shell(\"x\")", "typeof($_shell(\"x\"))", "f()", "a + b", "int /* */"] {
        assert_eq!(TypeName::new(name), None, "{name}");
    }
    assert_eq!(TypeName::of_class("(anonymous namespace)::Box").unwrap().to_string(), "'(anonymous namespace)::Box'");
    assert_eq!(TypeName::of_class("a'::f()+'b"), None);
}

#[test]
fn built_trees_get_the_parentheses_that_they_need() {
    let sum = Expr::c("p + 1");
    assert_eq!(sum.slice(2, 3).to_string(), "(p + 1)[2]@3");
    assert_eq!(sum.pointee().member("x").unwrap().to_string(), "(p + 1)->x");
    assert_eq!(Expr::c("a b").address().to_string(), "&(a b)");
}

proptest! {
    #[test]
    fn printing_and_parsing_again_changes_nothing(
        pieces in prop::collection::vec(r"[ab1]|int|\$v|[-+*&!~(),.<>=?:@\[\]{}#%]|::|->|&&|sizeof|\.and\.|\PC", 0..14),
        is_fortran: bool,
    ) {
        let language = if is_fortran { Language::Fortran } else { Language::C };
        let printed = Expr::parse(&pieces.join(" "), language).print(language);
        prop_assert_eq!(Expr::parse(&printed, language).print(language), printed);
    }
}
