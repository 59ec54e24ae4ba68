//! A condition as a tree, for the part of C that can be evaluated without the debugger.

use super::value::{Doubt, INT, Operator, Value};
use crate::model::expression::bracketed;
use crate::model::number::Scalar;
use regex::Regex;
use std::sync::LazyLock;

static NUMBER: LazyLock<Regex> = regex!(r"^(?:0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*)");
static NAME: LazyLock<Regex> = regex!(r"^\$?[A-Za-z_]\w*(?:::\w+)*");
static MEMBER: LazyLock<Regex> = regex!(r"^\s*(?:\.|->)\s*[A-Za-z_]\w*");
static CAST: LazyLock<Regex> = regex!(r"^\(\s*((?:(?:unsigned|signed|int|long|short|float|double|size_t)\b\s*)+)\)");

/// Bounds the recursion, when parsing and when evaluating.
const MAX_DEPTH: usize = 100;

/// How tightly each binds. A spelling comes before those that it begins with.
const OPERATORS: &[(&str, u8, Join)] = &[
    ("||", 1, Join::Logic(true)),
    ("&&", 2, Join::Logic(false)),
    ("|", 3, Join::Both(Operator::Or)),
    ("^", 4, Join::Both(Operator::Xor)),
    ("&", 5, Join::Both(Operator::And)),
    ("==", 6, Join::Both(Operator::Compare([false, true, false, false]))),
    ("!=", 6, Join::Both(Operator::Compare([true, false, true, true]))),
    ("<<", 8, Join::Both(Operator::ShiftLeft)),
    (">>", 8, Join::Both(Operator::ShiftRight)),
    ("<=", 7, Join::Both(Operator::Compare([true, true, false, false]))),
    (">=", 7, Join::Both(Operator::Compare([false, true, true, false]))),
    ("<", 7, Join::Both(Operator::Compare([true, false, false, false]))),
    (">", 7, Join::Both(Operator::Compare([false, false, true, false]))),
    ("+", 9, Join::Both(Operator::Add)),
    ("-", 9, Join::Both(Operator::Subtract)),
    ("*", 10, Join::Both(Operator::Multiply)),
    ("/", 10, Join::Both(Operator::Divide)),
    ("%", 10, Join::Both(Operator::Remainder)),
];

#[derive(Clone, Copy, Debug)]
enum Join {
    /// The right side is skipped if the left has this truth.
    Logic(bool),
    Both(Operator),
}

#[derive(Debug)]
enum Node {
    Constant(Value),
    Term(usize),
    Unary(char, Box<Node>),
    Cast(Scalar, Box<Node>),
    Binary(Join, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
}

#[derive(Debug)]
pub struct Formula {
    root: Node,
    /// What it reads from the program, each once: `gid`, `p.key`, `tile[i + 1]`, `*p`.
    pub terms: Vec<String>,
    /// Where in the text each term stands.
    uses: Vec<(std::ops::Range<usize>, usize)>,
}

impl Formula {
    /// `None` for anything that is left to the debugger whole.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { text, at: 0, terms: Vec::new(), uses: Vec::new() };
        let root = parser.choice(0)?;
        parser.rest().is_empty().then_some(Self { root, terms: parser.terms, uses: parser.uses })
    }

    /// The parsed `text`, with other text for some of its terms.
    pub fn replace(&self, text: &str, replacements: &[Option<String>]) -> String {
        let mut text = text.to_owned();
        for (span, term) in self.uses.iter().rev() {
            if let Some(Some(replacement)) = replacements.get(*term) {
                text.replace_range(span.clone(), replacement);
            }
        }
        text
    }

    pub fn holds(&self, term: &impl Fn(usize) -> Result<Value, Doubt>) -> Result<bool, Doubt> {
        evaluate(&self.root, term).map(Value::is_true)
    }
}

fn evaluate(node: &Node, term: &impl Fn(usize) -> Result<Value, Doubt>) -> Result<Value, Doubt> {
    let value = |node| evaluate(node, term);
    match node {
        Node::Constant(constant) => Ok(*constant),
        Node::Term(index) => term(*index),
        Node::Unary(sign, operand) => value(operand)?.unary(*sign),
        Node::Cast(scalar, operand) => value(operand)?.cast(*scalar),
        Node::Binary(Join::Logic(decisive), sides) if value(&sides[0])?.is_true() == *decisive => {
            Ok((*decisive).into())
        }
        Node::Binary(Join::Logic(_), sides) => Ok(value(&sides[1])?.is_true().into()),
        Node::Binary(Join::Both(operator), sides) => value(&sides[0])?.binary(*operator, value(&sides[1])?),
        // Unlike C, gdb does not give the two branches a common type.
        Node::Choice(parts) => value(&parts[if value(&parts[0])?.is_true() { 1 } else { 2 }]),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    terms: Vec<String>,
    uses: Vec<(std::ops::Range<usize>, usize)>,
}

impl<'a> Parser<'a> {
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn take(&mut self, token: &str) -> Option<()> {
        self.rest().starts_with(token).then(|| self.at += token.len())
    }

    fn take_match(&mut self, pattern: &Regex) -> Option<&'a str> {
        pattern.find(&self.text[self.at..]).map(|found| found.as_str()).inspect(|found| self.at += found.len())
    }

    fn choice(&mut self, depth: usize) -> Option<Node> {
        let test = self.binary(0, depth)?;
        if self.take("?").is_none() {
            return Some(test);
        }
        let yes = self.choice(depth + 1)?;
        self.take(":")?;
        Some(Node::Choice(Box::new([test, yes, self.choice(depth + 1)?])))
    }

    fn binary(&mut self, above: u8, mut depth: usize) -> Option<Node> {
        let mut left = self.unary(depth)?;
        loop {
            let rest = self.rest();
            let found = OPERATORS.iter().find(|(spelling, ..)| rest.starts_with(spelling));
            let Some(&(spelling, strength, join)) = found.filter(|found| found.1 > above) else { return Some(left) };
            self.at += spelling.len();
            depth += 1;
            left = Node::Binary(join, Box::new([left, self.binary(strength, depth)?]));
        }
    }

    fn unary(&mut self, depth: usize) -> Option<Node> {
        let rest = self.rest();
        match rest.chars().next().filter(|_| depth < MAX_DEPTH)? {
            sign @ ('!' | '-' | '+' | '~') => {
                self.at += 1;
                Some(Node::Unary(sign, Box::new(self.unary(depth + 1)?)))
            }
            '(' => match CAST.captures(rest) {
                Some(cast) => {
                    self.at += cast[0].len();
                    Some(Node::Cast(cast_type(&cast[1])?, Box::new(self.unary(depth + 1)?)))
                }
                None => {
                    self.at += 1;
                    let inner = self.choice(depth + 1)?;
                    self.take(")").map(|()| inner)
                }
            },
            '\'' => match rest.as_bytes() {
                [_, letter @ b' '..=b'~', b'\'', ..] if *letter != b'\\' => {
                    self.at += 3;
                    Some(Node::Constant(Value::integer((*letter).into(), INT)))
                }
                _ => None,
            },
            '.' | '0'..='9' => number(self.take_match(&NUMBER)?).map(Node::Constant),
            _ => self.term(),
        }
    }

    fn term(&mut self) -> Option<Node> {
        let start = self.at;
        while self.take("*").is_some() {}
        self.take_match(&NAME)?;
        while self.take_match(&MEMBER).is_some() || self.take_subscript().is_some() {}
        let text = match &self.text[start..self.at] {
            truth @ ("true" | "false") => return Some(Node::Constant((truth == "true").into())),
            text => text,
        };
        let index = self.terms.iter().position(|known| known == text).unwrap_or_else(|| {
            self.terms.push(text.to_owned());
            self.terms.len() - 1
        });
        self.uses.push((start..self.at, index));
        Some(Node::Term(index))
    }

    fn take_subscript(&mut self) -> Option<()> {
        self.at += bracketed(&self.text[self.at..], ['[', ']'])?.len();
        Some(())
    }
}

fn cast_type(words: &str) -> Option<Scalar> {
    let has = |word: &str| words.split_whitespace().any(|own| own == word);
    let size = [("short", 2), ("long", 8), ("size_t", 8)].into_iter().find(|(word, _)| has(word)).map(|found| found.1);
    match size {
        Some(_) if has("double") => None,
        _ if has("double") => Some(Scalar::F64),
        _ if has("float") => Some(Scalar::F32),
        _ if has("unsigned") || has("size_t") => Some(Scalar::Unsigned(size.unwrap_or(4))),
        _ => Some(Scalar::Signed(size.unwrap_or(4))),
    }
}

fn number(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        return Some(match text.strip_suffix('f') {
            Some(digits) => Value::Float(digits.parse::<f32>().ok()?.into(), Scalar::F32),
            None => Value::Float(text.parse().ok()?, Scalar::F64),
        });
    }
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (digits, radix) = match digits.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let number = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let is_allowed = |scalar: &Scalar| match scalar {
        _ if suffix.contains('l') && scalar.size() < 8 => false,
        Scalar::Signed(_) => !suffix.contains('u'),
        _ => suffix.contains('u') || radix != 10,
    };
    [INT, Scalar::Unsigned(4), Scalar::Signed(8), Scalar::Unsigned(8)]
        .into_iter()
        .filter(is_allowed)
        .map(|scalar| Value::integer(number, scalar))
        .find(|value| value.is_same_as(Value::Integer(number, INT)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool, Doubt> {
        Formula::parse(text).unwrap().holds(&|_| Err(Doubt::Undecided))
    }

    #[test]
    fn arithmetic_is_that_of_c() {
        for truth in [
            "1 + 2 * 3 == 7 && (1 << 3 | 1) == 9",
            "-7 / 2 == -3 && -7 % 3 == -1",
            "!(-1 < 1u) && -1L < 1u && -1 < 4000000000 && 0xffffffff == -1",
            "2147483647 + 1 < 0 && 0u - 1 > 0 && (short)65535 == -1",
            "1.1f != 1.1 && (float)1.1 == 1.1f && 16777217 == 16777216.f",
            "0.0 / 0 != 0.0 / 0 && !(0.0 / 0 >= 0) && 1e-3 < .5",
            "(0 ? 1 : 1 ? 2 : 3) == 2 && 010 == 8 && 'a' == 97 && (int)-2.9 == -2",
        ] {
            assert_eq!(holds(truth), Ok(true), "{truth}");
        }
    }

    #[test]
    fn what_is_not_certain_is_left_to_the_debugger() {
        for doubtful in ["x", "1 && *p", "1 << 32", "(int)1e10", "1.5 % 2"] {
            assert_eq!(holds(doubtful), Err(Doubt::Undecided), "{doubtful}");
        }
        assert_eq!(holds("0 && x"), Ok(false));
        assert_eq!(holds("1 / 0"), Err(Doubt::Unknown("Division by zero".into())));
        for foreign in ["sizeof(x) > 4", "(T)x", "a and b", "x@2", "1 +", "(a).b", "1.0L", &"(".repeat(5000)] {
            assert!(Formula::parse(foreign).is_none(), "{foreign}");
        }
    }

    #[test]
    fn terms_are_whole_paths() {
        let text = "p.key * q->w + tile[a[0] + 1].x > *r && p.key";
        let formula = Formula::parse(text).unwrap();
        assert_eq!(formula.terms, ["p.key", "q->w", "tile[a[0] + 1].x", "*r"]);
        assert_eq!(formula.replace(text, &[Some("K".into())]), "K * q->w + tile[a[0] + 1].x > *r && K");
    }
}
