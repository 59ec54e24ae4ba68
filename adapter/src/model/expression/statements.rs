//! What each line of a C or C++ file declares, assigns and reads.
//!
//! C++ cannot be parsed without its headers, so this goes by the tokens' shapes, and leaves out what it does not know.

use super::lexer::{self, Token, TokenKind};
use super::operators::ASSIGNMENTS;
use super::source::Code;
use super::{Expr, Node, UnaryOp};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MAX_NESTING: usize = 100;
/// A statement that begins with one of these declares no variable.
const NOT_TYPES: [&str; 7] = ["return", "delete", "throw", "goto", "using", "typedef", "asm"];
const NOT_FUNCTIONS: [&str; 8] = ["sizeof", "alignof", "decltype", "return", "float", "double", "int", "unsigned"];

#[derive(Default)]
pub struct Statements {
    /// By their first lines.
    all: Vec<Simple>,
    function_ends: BTreeSet<u32>,
}

/// All that one step runs: the statements that have a part on one line.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub first_line: u32,
    pub declared: Vec<String>,
    pub assignments: Vec<Assignment>,
    /// Variables, and their members and elements.
    pub operands: Vec<Expr>,
    /// It calls a function that may be the user's.
    pub has_call: bool,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub to: Expr,
    /// It is made whenever the statement runs, and does not use the old value.
    pub is_overwrite: bool,
}

/// Whether a variable's value means anything after a statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Uninitialised,
    /// The statement has given it its first value, so what it held before was garbage.
    Fresh,
    Initialised,
}

/// A declaration, an expression, or a clause of a heading such as `for (…)`.
struct Simple {
    lines: BTreeSet<u32>,
    /// The lines of the block that it is in.
    scope: RangeInclusive<u32>,
    is_heading: bool,
    declarations: Vec<Declaration>,
    names: BTreeSet<String>,
    statement: Statement,
}

struct Declaration {
    name: String,
    /// A constructor that takes arguments may leave members as they were, and so only makes it `Initialised`.
    standing: Standing,
}

impl Statement {
    /// Whether it names a variable as one that it changes.
    pub fn writes(&self, name: &str) -> bool {
        self.declared.iter().any(|own| own == name) || self.assignments.iter().any(|own| root(&own.to) == Some(name))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.writes(name) || self.operands.iter().any(|operand| root(operand) == Some(name))
    }
}

/// The `a` of `a[i].x` and `*a`.
fn root(expression: &Expr) -> Option<&str> {
    match expression.parts() {
        (Node::Index | Node::Member { .. } | Node::Group | Node::Unary(UnaryOp::Dereference), [whole, ..]) => {
            root(whole)
        }
        _ => expression.name(),
    }
}

impl Statements {
    pub fn new(text: &str) -> Self {
        let code = Code::new(text);
        let mut reader = Reader { code: &code, found: Self::default() };
        reader.block(code.tokens(), &Place { scope: 0..=u32::MAX, guard: None, is_in_function: false, nesting: 0 });
        reader.found.all.sort_by_key(|simple| simple.statement.first_line);
        reader.found
    }

    pub fn at(&self, line: u32) -> Option<Statement> {
        let parts = self.all.iter().filter(|simple| simple.lines.contains(&line));
        parts.map(|simple| simple.statement.clone()).reduce(|mut all, next| {
            all.declared.extend(next.declared);
            all.assignments.extend(next.assignments);
            all.operands.extend(next.operands);
            Statement { has_call: all.has_call || next.has_call, ..all }
        })
    }

    /// Whether a line has a function's closing brace, and no statement.
    pub fn ends_function(&self, line: u32) -> bool {
        self.function_ends.contains(&line) && self.at(line).is_none()
    }

    pub fn mention(&self, name: &str) -> bool {
        self.all.iter().any(|simple| simple.names.contains(name))
    }

    pub fn has_initialiser(&self, name: &str, line: u32) -> bool {
        self.declaration(name, line).is_some_and(|(_, standing)| standing == Standing::Fresh)
    }

    /// Whether a variable has a value for a thread that is about to run a line.
    pub fn is_initialised(&self, name: &str, line: u32) -> bool {
        self.declaration(name, line).is_none_or(|(at, standing)| {
            self.all[at].statement.first_line < line
                && (standing != Standing::Uninitialised || self.uses(name, at, line).next().is_some())
        })
    }

    /// For a thread that has run the line `ran`, and is now at `now` in the same call.
    pub fn standing(&self, name: &str, ran: u32, now: u32) -> Standing {
        let found = self.declaration(name, now);
        if found != self.declaration(name, ran) {
            return Standing::Uninitialised;
        }
        let Some((at, declared_as)) = found else { return Standing::Initialised };
        let (declaration, statement) = (&self.all[at], self.at(ran).unwrap_or_default());
        let line = declaration.statement.first_line;
        if line > ran || (line >= now && !declaration.is_heading) {
            return Standing::Uninitialised;
        }
        if declared_as != Standing::Uninitialised {
            return if declaration.lines.contains(&ran) { declared_as } else { Standing::Initialised };
        }
        let mut earlier = self.uses(name, at, ran).peekable();
        let is_assigned = |own: &Assignment| root(&own.to) == Some(name);
        let may_be_set = earlier.peek().is_some()
            || statement.assignments.iter().any(is_assigned)
            || (statement.mentions(name) && !declaration.lines.contains(&ran));
        let is_overwritten = statement.assignments.iter().any(|own| own.is_overwrite && own.to.name() == Some(name));
        match (is_overwritten && !earlier.any(|simple| simple.scope.contains(&ran)), may_be_set) {
            (true, _) => Standing::Fresh,
            (false, true) => Standing::Initialised,
            (false, false) => Standing::Uninitialised,
        }
    }

    /// The one that a debugger means by a name at a line, which may come later. Parameters have none.
    fn declaration(&self, name: &str, line: u32) -> Option<(usize, Standing)> {
        let visible = self.all.iter().enumerate().filter(|(_, simple)| simple.scope.contains(&line));
        let found = visible.filter_map(|(at, simple)| {
            Some((at, simple.declarations.iter().find(|declaration| declaration.name == name)?.standing))
        });
        found.max_by_key(|(at, _)| self.all[*at].scope.start())
    }

    /// The statements between a declaration and a line that name the variable. Programs write one before they read it.
    fn uses(&self, name: &str, declaration: usize, line: u32) -> impl Iterator<Item = &Simple> {
        let between = self.all[declaration + 1..].iter().take_while(move |simple| simple.statement.first_line < line);
        between.filter(move |simple| simple.names.contains(name) && !simple.lines.contains(&line))
    }
}

#[derive(Clone)]
struct Place {
    scope: RangeInclusive<u32>,
    /// The line of the `if` or the loop that it depends on. A thread that is on that line may not run it.
    guard: Option<u32>,
    is_in_function: bool,
    nesting: usize,
}

impl Place {
    fn within(&self, scope: RangeInclusive<u32>) -> Self {
        Self { scope, nesting: self.nesting + 1, ..*self }
    }
}

struct Reader<'a> {
    code: &'a Code<'a>,
    found: Statements,
}

fn text<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// A file with `#if`s can leave a bracket open.
fn closing(tokens: &[Token], open: usize) -> usize {
    lexer::closing(tokens, open).unwrap_or(tokens.len() - 1)
}

/// Whether a `*` or a `[` after these tokens continues an operand.
fn ends_operand(before: &[Token]) -> bool {
    before.last().is_some_and(|last| match last.kind {
        TokenKind::Symbol => matches!(last.text, ")" | "]" | "++" | "--"),
        _ => last.text != "return",
    })
}

impl Reader<'_> {
    fn block(&mut self, mut tokens: &[Token], place: &Place) {
        while !tokens.is_empty() {
            tokens = &tokens[self.statement(tokens, place)..];
        }
    }

    /// Each of these returns how many tokens it has taken.
    fn braces(&mut self, tokens: &[Token], place: &Place) -> usize {
        let close = closing(tokens, 0);
        let scope = self.code.line_of(&tokens[0])..=self.code.line_of(&tokens[close]);
        self.block(tokens.get(1..close).unwrap_or_default(), &place.within(scope));
        close + 1
    }

    fn statement(&mut self, tokens: &[Token], place: &Place) -> usize {
        let Some(first) = tokens.first() else { return 0 };
        let open = 1 + usize::from(text(tokens, 1) == "constexpr");
        match first.text {
            _ if place.nesting > MAX_NESTING => tokens.len(),
            "{" => self.braces(tokens, place),
            "if" | "while" | "switch" | "for" if text(tokens, open) == "(" => self.controlled(tokens, open, place),
            "else" | "do" | "try" => {
                let guarded = Place { guard: Some(self.code.line_of(first)), ..place.within(place.scope.clone()) };
                1 + self.statement(&tokens[1..], &guarded)
            }
            "case" | "default" | "public" | "private" | "protected" => {
                tokens.iter().position(|token| token.text == ":").map_or(1, |colon| colon + 1)
            }
            _ => self.plain(tokens, place),
        }
    }

    fn controlled(&mut self, tokens: &[Token], open: usize, place: &Place) -> usize {
        let (close, start) = (closing(tokens, open), self.found.all.len());
        let (first_line, guard) = (self.code.line_of(&tokens[0]), Some(self.code.line_of(&tokens[close])));
        // The scope's end is known only when the body has been read.
        let inner = Place { guard, ..place.within(first_line..=first_line) };
        let clauses = tokens.get(open + 1..close).unwrap_or_default().split(|token| token.text == ";");
        for (at, clause) in clauses.enumerate() {
            let is_first_of_for = at == 0 && tokens[0].text == "for";
            self.add(clause, &Place { guard: Some(first_line), ..inner.clone() }, is_first_of_for, true);
        }
        let length = close + 1 + self.statement(&tokens[close + 1..], &inner);
        let scope = first_line..=self.code.line_of(&tokens[length - 1]);
        for simple in self.found.all[start..].iter_mut().filter(|simple| simple.scope == inner.scope) {
            simple.scope = scope.clone();
        }
        length
    }

    /// A declaration, an expression or a definition. The bodies of its lambdas are no part of it.
    fn plain(&mut self, tokens: &[Token], place: &Place) -> usize {
        let (mut own, mut at, mut depth, mut is_in_lambda) = (Vec::<Token>::new(), 0, 0, false);
        while let Some(token) = tokens.get(at).filter(|token| token.text != ";" || depth > 0) {
            is_in_lambda |= token.text == "[" && place.is_in_function && !ends_operand(&own);
            let last = own.last().map_or("", |last| last.text);
            let is_definition = depth == 0
                && last != "="
                && (!place.is_in_function || last == ")" || matches!(text(&own, 0), "struct" | "class" | "union"));
            if token.text != "{" || !(is_in_lambda || is_definition) {
                depth += lexer::nesting(token);
                own.push(*token);
                at += 1;
                continue;
            }
            let is_function = is_in_lambda || (!place.is_in_function && own.iter().any(|token| token.text == "("));
            let inner = Place { is_in_function: place.is_in_function || is_function, ..place.clone() };
            at += self.braces(&tokens[at..], &Place { guard: Some(self.code.line_of(token)), ..inner });
            if is_function {
                self.found.function_ends.insert(self.code.line_of(&tokens[at - 1]));
            }
            if !std::mem::take(&mut is_in_lambda) {
                return at;
            }
        }
        if place.is_in_function {
            self.add(&own, place, true, false);
        }
        tokens.len().min(at + 1)
    }

    fn add(&mut self, tokens: &[Token], place: &Place, may_declare: bool, is_heading: bool) {
        let Some(first) = tokens.first() else { return };
        let first_line = self.code.line_of(first);
        let declarators = if may_declare { declarators(tokens) } else { Vec::new() };
        let (declarations, values): (Vec<_>, Vec<_>) = declarators.into_iter().unzip();
        let mut statement = Statement { first_line, ..Statement::default() };
        statement.declared = declarations.iter().map(|declaration| declaration.name.clone()).collect();
        for value in if values.is_empty() { vec![tokens] } else { values } {
            self.describe(value, place.guard != Some(first_line), &mut statement);
        }
        statement.has_call = tokens.windows(2).any(|pair| {
            let is_named = pair[0].kind == TokenKind::Word && !NOT_FUNCTIONS.contains(&pair[0].text);
            pair[1].text == "(" && (is_named || matches!(pair[0].text, ">" | "]")) && !pair[0].text.starts_with("__")
        });
        let words = tokens.iter().filter(|token| token.kind == TokenKind::Word);
        self.found.all.push(Simple {
            lines: tokens.iter().map(|token| self.code.line_of(token)).collect(),
            scope: place.scope.clone(),
            is_heading,
            declarations,
            names: words.map(|token| token.text.to_owned()).collect(),
            statement,
        });
    }

    /// Adds an expression's assignments and operands.
    fn describe(&self, tokens: &[Token], is_certain: bool, statement: &mut Statement) {
        let (mut depth, mut overwritten) = (0, Vec::new());
        let paths: Vec<_> = (0..tokens.len()).filter_map(|at| path_at(tokens, at)).collect();
        let parsed = |path: &std::ops::Range<usize>| self.code.expression(&tokens[path.clone()]);
        for (at, token) in tokens.iter().enumerate() {
            depth += lexer::nesting(token);
            let to = match token.text {
                "++" | "--" => paths.iter().find(|path| path.end == at || path.start == at + 1).cloned(),
                operator if ASSIGNMENTS.contains(&operator) => Some(start_of_operand(&tokens[..at])..at),
                _ => None,
            };
            let Some((span, to)) = to.and_then(|span| Some((span.clone(), parsed(&span)?))) else { continue };
            let is_read = paths.iter().any(|path| path.start > at && parsed(path).as_ref() == Some(&to));
            let is_chosen = tokens[..at].iter().any(|token| token.text == "?");
            let is_overwrite = token.text == "=" && is_certain && depth == 0 && !is_read && !is_chosen;
            overwritten.extend((token.text == "=").then_some(span));
            statement.assignments.push(Assignment { to, is_overwrite });
        }
        let read = paths.iter().filter(|path| !overwritten.contains(path)).filter_map(parsed);
        statement.operands.extend(read.filter(|operand| !operand.has_effects()));
    }
}

/// Where the operand begins that these tokens end with.
fn start_of_operand(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let is_before_it = |token: &Token| {
        depth += lexer::nesting(token);
        depth > 0
            || depth == 0 && (matches!(token.text, "," | "?" | ":" | "return") || ASSIGNMENTS.contains(&token.text))
    };
    tokens.iter().rposition(is_before_it).map_or(0, |before| before + 1)
}

/// The variable at a position, with the `*` before it and the members and indices after it.
fn path_at(tokens: &[Token], at: usize) -> Option<std::ops::Range<usize>> {
    let before = at.checked_sub(1).map_or("", |before| tokens[before].text);
    if tokens[at].kind != TokenKind::Word
        || tokens[at].text == "return"
        || matches!(before, "." | "->" | "::")
        || matches!(text(tokens, at + 1), "(" | "::")
    {
        return None;
    }
    let mut end = at + 1;
    loop {
        end = match text(tokens, end) {
            "[" => closing(tokens, end) + 1,
            "." | "->" if end + 1 < tokens.len() && text(tokens, end + 2) != "(" => end + 2,
            _ => break,
        };
    }
    Some(at - usize::from(before == "*" && !ends_operand(&tokens[..at - 1]))..end)
}

/// The variables that a statement declares, each with its initialiser.
fn declarators<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<(Declaration, &'t [Token<'a>])> {
    let Some(first) = first_declared(tokens) else { return Vec::new() };
    let mut depth = 0;
    let pieces = tokens[first..].split(move |token| {
        depth += lexer::nesting(token);
        depth == 0 && token.text == ","
    });
    let declarator = |piece: &'t [Token<'a>]| {
        let at = piece.iter().position(|token| !matches!(token.text, "*" | "&"))?;
        let mut end = at + 1;
        while text(piece, end) == "[" {
            end = closing(piece, end) + 1;
        }
        let (standing, value) = match text(piece, end) {
            _ if piece[at].kind != TokenKind::Word => return None,
            "" => (Standing::Uninitialised, end),
            "=" | ":" => (Standing::Fresh, end + 1),
            "{" => (Standing::Fresh, end),
            "(" => (Standing::Initialised, end),
            _ => return None,
        };
        Some((Declaration { name: piece[at].text.to_owned(), standing }, &piece[value..]))
    };
    pieces.filter_map(declarator).collect()
}

/// The position of the first name that follows a type.
fn first_declared(tokens: &[Token]) -> Option<usize> {
    let (mut at, mut angles) = (0, 0);
    while let Some(token) = tokens.get(at) {
        let is_attribute = token.text.starts_with("__") || matches!(token.text, "decltype" | "alignas");
        match token.text {
            "<" => angles += 1,
            ">" | ">>" => angles -= token.text.len() as i32,
            _ if is_attribute && text(tokens, at + 1) == "(" => at = closing(tokens, at + 1),
            _ if angles > 0 || token.kind == TokenKind::Word => {}
            "::" | "*" | "&" | "&&" => {}
            _ => break,
        }
        at += 1;
    }
    let [kind @ .., name] = &tokens[..at] else { return None };
    let is_type = kind.first().is_some_and(|first| first.kind == TokenKind::Word && !NOT_TYPES.contains(&first.text));
    (is_type && angles == 0 && name.kind == TokenKind::Word && kind.last()?.text != "::").then_some(at - 1)
}

#[cfg(test)]
mod tests {
    use super::Standing::{Fresh, Initialised, Uninitialised};
    use super::*;
    use proptest::prelude::*;

    fn statement(text: &str) -> Statement {
        Statements::new(&format!("void f() {{\n{text}\n}}")).at(2).unwrap()
    }

    fn operands(text: &str) -> Vec<String> {
        statement(text).operands.iter().map(Expr::to_string).collect()
    }

    fn assignments(text: &str) -> Vec<String> {
        let shown = |own: &Assignment| format!("{}{}", own.to, if own.is_overwrite { "!" } else { "" });
        statement(text).assignments.iter().map(shown).collect()
    }

    #[test]
    fn declarations_are_told_from_expressions() {
        let declared = |text| statement(text).declared.join(" ");
        assert_eq!(declared("float s[TILE], m_new = f<1, 2>(m), *to;"), "s m_new to");
        assert_eq!(declared("cuda::std::array<float, D / 2> acc{};"), "acc");
        assert_eq!(declared("extern __shared__ __align__(128) unsigned char smem[];"), "smem");
        assert_eq!(declared("for (const auto &x : all) sum += x;"), "x");
        for text in ["wmma::fill(a, 0);", "f<T>(x);", "*p = 1;", "return x;", "for (; a > b;) {}", "a[i] = b;"] {
            assert_eq!(declared(text), "", "{text}");
        }
    }

    #[test]
    fn operands_are_what_a_statement_reads() {
        assert_eq!(operands("float alpha = __expf(m - m_new);"), ["m", "m_new"]);
        assert_eq!(operands("out[i] = *in * p->a[j].x / v.size();"), ["i", "*in", "p->a[j].x", "j", "v"]);
        assert_eq!(operands("sum += a[k++];"), ["sum", "k"]);
    }

    #[test]
    fn only_an_assignment_that_is_sure_to_be_made_overwrites() {
        assert_eq!(assignments("out[i] = y = 2;"), ["out[i]!", "y!"]);
        assert_eq!(assignments("a[0] = a[0] + 1; *p += 1; n++;"), ["a[0]", "*p", "n"]);
        assert_eq!(assignments("if (c) { y = 1; } else y = 2;"), ["y", "y"]);
        assert_eq!(assignments("((float *)to)[i] = 1;"), ["((float *)to)[i]!"]);
    }

    const LOOP: &str = "namespace n {\r
template <int N> void f(float given) {
  float late, t = 1;
  auto g = [&](int a) {
    t = a;
  };
  for (int k = 0; k < N; k++) {
    float t = given +
              k;
    if (k)
      late = t;
    else
      late = 0;
  }
  use(late);
}
}";

    #[test]
    fn a_variable_counts_once_it_has_been_given_a_value() {
        let code = Statements::new(LOOP);
        let cases = [
            ("given", 3, 4, Initialised),
            ("late", 3, 4, Uninitialised),
            ("t", 3, 4, Fresh),
            ("t", 7, 8, Uninitialised),
            ("k", 7, 8, Fresh),
            ("k", 11, 7, Initialised),
            ("t", 9, 10, Fresh),
            ("t", 11, 8, Uninitialised),
            ("late", 9, 10, Uninitialised),
            ("late", 11, 7, Fresh),
            ("late", 15, 16, Initialised),
        ];
        for (name, ran, now, standing) in cases {
            assert_eq!(code.standing(name, ran, now), standing, "{name} from {ran} to {now}");
        }
        assert!(code.is_initialised("t", 4) && !code.is_initialised("t", 8) && !code.is_initialised("late", 10));
        assert_eq!(code.at(9).unwrap().first_line, 8);
        assert_eq!(code.at(5).unwrap().first_line, 5);
        assert_eq!((1..=17).filter(|line| code.ends_function(*line)).collect::<Vec<_>>(), [6, 16]);
    }

    proptest! {
        #[test]
        fn any_text_can_be_read(text in r"(f\(\)\{)?(if|for|else|case|a |__a|\n|[\[\](){};,=*<>.:?]|\+\+|->){0,40}") {
            let code = Statements::new(&text);
            prop_assert!(code.at(1).is_none_or(|statement| statement.first_line == 1));
            code.standing("a", 1, 2);
        }
    }
}
