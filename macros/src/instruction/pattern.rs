//! The value of the key `select`, which is written as an expression.

use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprCall, ExprLit, ExprMethodCall, Ident, Lit, Result, Type, UnOp};

use super::operands::{Operand, index_of};
use crate::predicate::Predicate;

/// The expression as a `Pattern`. `signature` names the list of the operands.
pub fn expand(written: &Expr, operands: &[Operand], signature: &Ident) -> Result<TokenStream> {
    let mut reader = Reader { operands, settings: Vec::new() };
    let node = reader.node(written, Vec::new(), quote!(Implied))?;
    let settings = reader.settings;
    Ok(quote_spanned!(written.span()=> __opsmith::pattern::Pattern::new(#node, &[#(#settings),*], &#signature)))
}

/// The value of `Desc::commutes`.
pub fn commuting(key: Flag, operands: &[Operand]) -> Result<TokenStream> {
    let mut sources = (0u8..).zip(operands).filter(|(_, operand)| operand.is_source()).map(|(index, _)| index);
    match (sources.next(), sources.next()) {
        _ if !key.is_present() => Ok(quote!(None)),
        (Some(first), Some(second)) => Ok(quote!(Some([#first, #second]))),
        _ => Err(Error::new(key.span(), "only an instruction with two sources can commute")),
    }
}

struct Reader<'a> {
    operands: &'a [Operand],
    settings: Vec<TokenStream>,
}

impl Reader<'_> {
    /// `guards` and `typing` come from what was written around the expression.
    fn node(&mut self, written: &Expr, mut guards: Vec<TokenStream>, typing: TokenStream) -> Result<TokenStream> {
        let term = match written {
            Expr::Paren(inner) => return self.node(&inner.expr, guards, typing),
            Expr::Group(inner) => return self.node(&inner.expr, guards, typing),
            Expr::Cast(cast) => return self.node(&cast.expr, guards, self::typing(&cast.ty)?),
            Expr::MethodCall(call) => {
                self.clause(call, &mut guards)?;
                return self.node(&call.receiver, guards, typing);
            }
            Expr::Call(call) if !is_named(&call.func, "high") => {
                let arguments = call.args.iter().map(|argument| self.node(argument, Vec::new(), quote!(Implied)));
                let (arguments, root) = (arguments.collect::<Result<Vec<_>>>()?, root(call)?);
                quote!(Operation(#root, &[#(#arguments),*], &[#(__opsmith::pattern::Guard::#guards),*]))
            }
            _ if !guards.is_empty() => return Err(Error::new(written.span(), "only an operation takes conditions")),
            _ => self.leaf(written)?,
        };
        Ok(quote! {
            __opsmith::pattern::Node {
                term: __opsmith::pattern::Term::#term,
                typing: __opsmith::pattern::Typing::#typing,
            }
        })
    }

    fn leaf(&self, written: &Expr) -> Result<TokenStream> {
        let (bare, flags) = match written {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => (&*unary.expr, quote!(NEG)),
            _ => (written, quote!(empty())),
        };
        Ok(match bare {
            Expr::Lit(ExprLit { lit: Lit::Int(_), .. }) => quote!(Integer(#written)),
            Expr::Lit(ExprLit { lit: Lit::Float(_), .. }) => quote!(Float(#written)),
            Expr::Call(call) => {
                let fields = call.args.iter().map(|field| self.field(field)).collect::<Result<Vec<_>>>()?;
                quote!(High(&[#(#fields),*]))
            }
            _ => {
                let index = self.field(bare)?;
                quote!(Field(#index, __opsmith::Flags::#flags))
            }
        })
    }

    fn field(&self, written: &Expr) -> Result<u8> {
        index_of(self.operands, &syn::parse2(written.to_token_stream())?)
    }

    fn clause(&mut self, call: &ExprMethodCall, guards: &mut Vec<TokenStream>) -> Result<()> {
        for argument in &call.args {
            match (call.method.to_string().as_str(), argument) {
                ("when", _) => guards.push(guard(argument)?),
                ("on", _) => {
                    let predicate = syn::parse2::<Predicate>(argument.to_token_stream())?.value();
                    guards.push(quote!(On(#predicate)));
                }
                ("with", Expr::Assign(setting)) => {
                    let (index, value) = (self.field(&setting.left)?, &setting.right);
                    self.settings.push(quote!((#index, (#value) as i64)));
                }
                _ => {
                    let message = "write `.when(condition)`, `.on(predicate)` or `.with(field = number)`";
                    return Err(Error::new(call.method.span(), message));
                }
            }
        }
        Ok(())
    }
}

fn is_named(written: &Expr, name: &str) -> bool {
    matches!(written, Expr::Path(path) if path.path.is_ident(name))
}

fn root(call: &ExprCall) -> Result<TokenStream> {
    let intrinsic = match &*call.func {
        Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => name.value(),
        Expr::Path(path) => match path.path.get_ident() {
            Some(operation) => {
                let (name, count) = (operation.to_string().replace('_', ""), call.args.len());
                return Ok(quote_spanned!(operation.span()=> __opsmith::pattern::Root::operation(#name, #count)));
            }
            None => {
                let words = path.path.segments.iter().map(|segment| segment.ident.to_string().replace('_', "."));
                format!("llvm.{}", words.collect::<Vec<_>>().join("."))
            }
        },
        other => return Err(Error::new(other.span(), "name an operation or an intrinsic")),
    };
    Ok(quote!(__opsmith::pattern::Root::Intrinsic(__opsmith::ir::Intrinsic::named(#intrinsic))))
}

/// A variant of `Guard`.
fn guard(written: &Expr) -> Result<TokenStream> {
    Ok(match written {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
            let inner = guard(&unary.expr)?;
            quote!(Not(&__opsmith::pattern::Guard::#inner))
        }
        Expr::Call(ExprCall { func, args, .. }) if is_named(func, "ulps") => quote!(Ulps(#args)),
        _ if is_named(written, "flushes_f32") => quote!(FlushesF32),
        _ if is_named(written, "flushes_others") => quote!(FlushesOthers),
        _ => {
            let flag = upper_case(&syn::parse2(written.to_token_stream())?);
            quote!(Flags(__opsmith::ir::Flags::#flag))
        }
    })
}

/// A variant of `Typing`.
fn typing(written: &Type) -> Result<TokenStream> {
    let scalar = |ty: &Type| syn::parse2(ty.to_token_stream()).map(|name| upper_case(&name));
    if matches!(written, Type::Infer(_)) {
        return Ok(quote!(Any));
    }
    if let Type::Path(path) = written
        && let Some(last) = path.path.segments.last().filter(|last| last.ident == "ptr")
        && let syn::PathArguments::AngleBracketed(space) = &last.arguments
    {
        let space = &space.args;
        return Ok(quote!(Pointer(#space)));
    }
    let (lane, lanes) = match written {
        Type::Array(array) => (scalar(&array.elem)?, array.len.to_token_stream()),
        _ => (scalar(written)?, quote!(1)),
    };
    Ok(quote!(Exactly(__opsmith::ir::Type::#lane.with_lanes(#lanes))))
}

fn upper_case(name: &Ident) -> Ident {
    Ident::new(&name.to_string().to_uppercase(), name.span())
}
