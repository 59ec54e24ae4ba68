//! The types of expressions, and the languages of frames.

use super::{Debugger, parse};
use crate::jit::frameworks;
use crate::mi::Command;
use crate::model::expression::{Node, TypeName};
use crate::model::{Expr, FrameContext, Language, Location, Radix, Type, Unavailable};
use regex::Regex;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

static REAL_TYPE: LazyLock<Regex> =
    regex!(r"/\* real type = (.*?) \*(?: const)?(?: \(incomplete object\))? \*/\s(.*) \*");

/// What has been parsed or asked before. Each step lists the same types again, in every lane.
#[derive(Default)]
pub(super) struct Known {
    types: [HashMap<String, Rc<Type>>; 2],
    languages: HashMap<String, Language>,
    is_triton: HashMap<Location, Option<bool>>,
}

impl Debugger {
    /// The expression's type as it was declared.
    pub async fn declared_type(&self, context: FrameContext, expression: &Expr) -> Result<Rc<Type>, Unavailable> {
        Ok(self.type_named(&self.type_by("whatis", context, expression).await?, context.language))
    }

    /// The expression's type with no typedef, and with its members if it has any.
    pub async fn definition(&self, context: FrameContext, expression: &Expr) -> Result<Rc<Type>, Unavailable> {
        Ok(parse::definition(&self.type_by("ptype/mt", context, expression).await?, context.language))
    }

    async fn type_by(&self, command: &str, context: FrameContext, expression: &Expr) -> Result<String, Unavailable> {
        let reply = self.at(context, Command::console(&format!("{command} {}", self.spell(context, expression)))).await;
        let text = reply.map_err(|why| parse::unavailable(&why.to_string()))?.console;
        Ok(text.split_once("type = ").ok_or_else(|| Unavailable::other("It has no type"))?.1.trim().to_owned())
    }

    pub(super) fn type_named(&self, name: &str, language: Language) -> Rc<Type> {
        let types = &mut self.known.borrow_mut().types[language as usize];
        let known = types.get(name).cloned();
        known.unwrap_or_else(|| types.entry(name.into()).or_insert(parse::declared_type(name, language)).clone())
    }

    /// Whether a name is a type's, and not a variable's or a function's.
    pub async fn is_type(&self, context: FrameContext, name: &str) -> bool {
        let Some(pointer) = TypeName::new(&format!("{name} *")) else { return false };
        self.read(context, Expr::new(Node::Type(pointer), []).size()).await.is_ok_and(|size| size.is_ok())
    }

    /// A host object as one of the class that it really has, if that is another than its declared one.
    pub async fn most_derived(&self, context: FrameContext, object: &Expr) -> Option<Expr> {
        if context.thread.wave().is_some() || context.language != Language::C {
            return None;
        }
        // The object's own expression must not be evaluated with `print object` on.
        let keep = self.evaluation(context, &Expr::c("$gpusan_object").assigned(object.address()), Radix::Natural);
        let (on, off) = self.settings.changing(&[("print object", "on".into())]);
        let batch = [vec![keep], on, vec![Command::console("whatis $gpusan_object")], off].concat();
        let [Ok(_), _, Ok(told), _] = &self.all_at(Some(context), batch).await.ok()?[..] else { return None };
        let [real, declared] =
            REAL_TYPE.captures(&told.console)?.extract().1.map(|name| self.type_named(name, Language::C));
        let class = TypeName::of_class(real.bare_name()).filter(|_| real.bare_name() != declared.bare_name())?;
        let derived = object.address().pointee().as_class(class);
        self.declared_type(context, &derived).await.ok().map(|_| derived)
    }

    /// `context`, with what its frame's location tells of how it is to be read.
    pub async fn context_at(&self, context: FrameContext, location: &Location) -> FrameContext {
        let language = self.language(context, location.file.as_deref()).await;
        let is_triton = context.thread.wave().and_then(|_| self.is_triton(location));
        FrameContext { language, is_triton: is_triton == Some(true), is_numba: is_triton == Some(false), ..context }
    }

    /// `None` unless the kernel is written in Python.
    fn is_triton(&self, location: &Location) -> Option<bool> {
        let file = location.file.as_deref().filter(|file| frameworks::is_python(file))?;
        *self.known.borrow_mut().is_triton.entry(location.clone()).or_insert_with(|| {
            // A string holds C++.
            let is_python = !location.line.is_some_and(|line| self.jit.is_in_literal(file, line));
            is_python.then(|| frameworks::is_triton(location.function_name(), self.sources.text(file).as_deref()))
        })
    }

    /// The language of a frame in this file. The debugger is asked only where the file's name does not say.
    async fn language(&self, context: FrameContext, file: Option<&str>) -> Language {
        let Some(file) = file else { return Language::C };
        if let Some(known) = Language::of_file(file).or_else(|| self.known.borrow().languages.get(file).copied()) {
            return known;
        }
        let frame = self.at(self.dialect.whole_wave(context), Command::console("info frame")).await.unwrap_or_default();
        let language = if frame.console.contains("source language fortran") { Language::Fortran } else { Language::C };
        self.known.borrow_mut().languages.insert(file.into(), language);
        language
    }
}
