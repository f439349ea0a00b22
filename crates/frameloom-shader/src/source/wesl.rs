//! WESL: WGSL with imports and conditions, compiled by the `wesl` crate.

use std::borrow::Cow;

use wesl::syntax::{
    CompoundStatement, GlobalDeclaration, GlobalDeclarationNode, PathOrigin, Statement, StatementNode, TranslationUnit,
};
use wesl::{Diagnostic, ModulePath, ResolveError, SourceMap};

use super::{File, Source, line_at};
use crate::{Module, Options, ShaderError};

/// A file of a WESL package.
#[derive(Clone, Copy, Debug)]
pub struct WeslFile<'a> {
    /// Its path within the package, as `util/color.wesl`, or its module, as `other_package::color`.
    pub module: &'a str,
    /// Its name and text.
    pub file: File<'a>,
}

impl Module {
    /// Compiles the first file, with what it imports from the others. [`Options::defines`] sets the flags of `@if`.
    ///
    /// An imported binding or override keeps its name, unless two share one: then each has its full path, as
    /// `package::light::params`.
    pub fn from_wesl(files: &[WeslFile], options: &Options) -> Result<Self, ShaderError> {
        let package = Package(files.iter().map(|file| (module_path(file.module), file.file)).collect());
        let (root, _) = package.0.first().ok_or_else(|| ShaderError::new("the shader has no file"))?;
        let mut compiling = wesl::CompileOptions { keep_root: true, ..Default::default() };
        for &(name, value) in options.defines {
            compiling.features.flags.insert(name.into(), (!matches!(value, "false" | "0")).into());
        }
        let compiled = wesl::compile_sourcemap(root, &package, &wesl::EscapeMangler, &compiling)
            .map_err(|error| package.error(error.into()))?;
        let renames = renames(&compiled);
        let mangled = |name| renames.iter().find(|(_, plain)| plain == name).map_or(name, |(mangled, _)| &**mangled);
        let constants: Vec<_> = options.constants.iter().map(|&(name, value)| (mangled(name), value)).collect();
        let options = Options { constants: &constants, ..*options };
        let mut module = Self::from_wgsl_source(package.source(&compiled), &options).map_err(|mut error| {
            renames.iter().for_each(|(mangled, plain)| error.message = error.message.replace(mangled, plain));
            error
        })?;
        module.rename_bindings(&renames);
        Ok(module)
    }
}

fn module_path(name: &str) -> ModulePath {
    let Some((package, rest)) = name.split_once("::") else {
        let stem = name.strip_suffix(".wesl").or(name.strip_suffix(".wgsl")).unwrap_or(name);
        return ModulePath::new(
            PathOrigin::Absolute,
            stem.split('/').filter(|part| *part != ".").map(Into::into).collect(),
        );
    };
    let origin = if package == "package" { PathOrigin::Absolute } else { PathOrigin::Package(package.into()) };
    ModulePath::new(origin, rest.split("::").map(Into::into).collect())
}

fn name(declaration: &GlobalDeclaration) -> Option<String> {
    let identifier = match declaration {
        GlobalDeclaration::Declaration(it) => &it.ident,
        GlobalDeclaration::TypeAlias(it) => &it.ident,
        GlobalDeclaration::Struct(it) => &it.ident,
        GlobalDeclaration::Function(it) => &it.ident,
        GlobalDeclaration::Void | GlobalDeclaration::ConstAssert(_) => return None,
    };
    Some(identifier.name().clone())
}

/// The name that the compiler gave each imported declaration, with the one that the user knows. Longest first, since
/// one may begin another.
fn renames(compiled: &wesl::CompileResult) -> Vec<(String, String)> {
    let names: Vec<_> = compiled.syntax.global_declarations.iter().filter_map(|it| name(it)).collect();
    let mut counts = naga::FastHashMap::<&str, usize>::default();
    for name in &names {
        *counts.entry(compiled.sourcemap.get_decl(name).map_or(name, |(_, item)| item)).or_default() += 1;
    }
    let rename = |name: &String| {
        let (module, item) = compiled.sourcemap.get_decl(name).filter(|(_, item)| item != name)?;
        Some((name.clone(), if counts[item] == 1 { item.into() } else { format!("{module}::{item}") }))
    };
    let mut renames: Vec<_> = names.iter().filter_map(rename).collect();
    renames.sort_by_key(|(mangled, _)| std::cmp::Reverse(mangled.len()));
    renames
}

/// The root comes first.
struct Package<'a>(Vec<(ModulePath, File<'a>)>);

impl wesl::Resolver for Package<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let missing = || ResolveError::ModuleNotFound(path.clone(), "list its file in `wesl!`".into());
        Ok(self.0[self.position(path).ok_or_else(missing)?].1.code().into())
    }
}

impl Package<'_> {
    fn position(&self, module: &ModulePath) -> Option<usize> {
        self.0.iter().position(|(path, _)| path == module)
    }

    fn error(&self, diagnostic: Diagnostic<wesl::Error>) -> ShaderError {
        let (detail, mut error) = (diagnostic.detail, *diagnostic.error);
        while let wesl::Error::Error(inner) = error {
            error = *inner.error;
        }
        let named = detail.module_path.and_then(|module| self.position(&module)).map(|index| self.0[index].1);
        let place = match (named, detail.span, &error) {
            (Some(file), Some(span), _) => Some((file.name.into(), line_at(file.code(), span.range().start))),
            // The compiler does not say where a failed import is, so it is the first line that mentions what is missing.
            (_, _, wesl::Error::ResolveError(ResolveError::ModuleNotFound(module, _))) => {
                module.last().and_then(|missing| self.mention(missing))
            }
            (_, _, wesl::Error::ImportError(wesl::ImportError::MissingDecl(_, missing))) => self.mention(missing),
            _ => None,
        };
        let file = named.unwrap_or(self.0[0].1);
        ShaderError { place: place.or(Some((file.name.into(), 1))), ..ShaderError::new(error.to_string()) }
    }

    fn mention(&self, word: &str) -> Option<(String, usize)> {
        self.0.iter().find_map(|(_, file)| {
            let has_word = |line: &str| line.split(|c: char| !(c.is_alphanumeric() || c == '_')).any(|it| it == word);
            let mut code = file.code().lines().map(|line| line.split("//").next().unwrap_or_default());
            Some((file.name.into(), 1 + code.position(has_word)?))
        })
    }

    /// The WGSL. Its statements still know where they came from, and parsing it again tells where they went.
    fn source(&self, compiled: &wesl::CompileResult) -> Source {
        let mut source = Source::named(&self.0.iter().map(|&(_, file)| file).collect::<Vec<_>>());
        source.text = compiled.to_string();
        let written: TranslationUnit = source.text.parse().unwrap_or_default();
        let line_starts = |text: &str| -> Vec<usize> { text.match_indices('\n').map(|(at, _)| at + 1).collect() };
        let line = |starts: &[usize], offset| starts.partition_point(|&start| start <= offset);
        let (written_lines, file_lines) =
            (line_starts(&source.text), self.0.iter().map(|(_, file)| line_starts(file.code())).collect::<Vec<_>>());
        let mut known = vec![None; written_lines.len() + 1];
        for (original, written) in declarations(&compiled.syntax).zip(declarations(&written)) {
            let module = name(original).and_then(|name| self.position(compiled.sourcemap.get_decl(&name)?.0));
            let file = module.unwrap_or(0);
            for (from, to) in landmarks(original).into_iter().zip(landmarks(written)) {
                known[line(&written_lines, to)].get_or_insert((file, 1 + line(&file_lines[file], from)));
            }
        }
        let mut last = (0, 1);
        for place in known {
            last = place.unwrap_or(last);
            source.lines.push(last);
        }
        source
    }
}

fn declarations(unit: &TranslationUnit) -> impl Iterator<Item = &GlobalDeclarationNode> {
    unit.global_declarations.iter().filter(|declaration| !matches!(declaration.node(), GlobalDeclaration::Void))
}

/// The offsets of a declaration and of what is written on a line of its own within it.
fn landmarks(declaration: &GlobalDeclarationNode) -> Vec<usize> {
    let mut offsets = vec![declaration.span().range().start];
    match declaration.node() {
        GlobalDeclaration::Struct(it) => offsets.extend(it.members.iter().map(|member| member.span().range().start)),
        GlobalDeclaration::Function(function) => block_landmarks(&function.body, &mut offsets),
        _ => {}
    }
    offsets
}

fn block_landmarks(block: &CompoundStatement, offsets: &mut Vec<usize>) {
    let is_written = |statement: &&StatementNode| !matches!(statement.node(), Statement::Void);
    for statement in block.statements.iter().filter(is_written) {
        offsets.push(statement.span().range().start);
        match statement.node() {
            Statement::Compound(inner) => block_landmarks(inner, offsets),
            Statement::For(it) => block_landmarks(&it.body, offsets),
            Statement::While(it) => block_landmarks(&it.body, offsets),
            Statement::Switch(it) => it.clauses.iter().for_each(|clause| block_landmarks(&clause.body, offsets)),
            Statement::Loop(it) => {
                block_landmarks(&it.body, offsets);
                it.continuing.iter().for_each(|continuing| block_landmarks(&continuing.body, offsets));
            }
            Statement::If(it) => {
                block_landmarks(&it.if_clause.body, offsets);
                for clause in &it.else_if_clauses {
                    offsets.push(clause.expression.span().range().start);
                    block_landmarks(&clause.body, offsets);
                }
                it.else_clause.iter().for_each(|clause| block_landmarks(&clause.body, offsets));
            }
            _ => {}
        }
    }
}
