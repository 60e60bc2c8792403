//! Unary and binary operators.

use super::Checked;
use super::body::{Body, Typed};
use super::expr::Hint;
use crate::program::{Arithmetic, Expr, Operator, Sort};
use crate::syntax::ast::{self, ExprKind, Name};

fn not(condition: Expr) -> Expr {
    match condition {
        Expr::Bool(known) => Expr::Bool(!known),
        _ => Expr::Op(Operator::Not, vec![condition]),
    }
}

impl<'a> Body<'_, 'a> {
    pub fn unary(&mut self, operator: &Name, operand: &'a ast::Expr) -> Checked<Typed> {
        if operator.text == "!" {
            return Ok(Typed::new(not(self.expect(operand, &Sort::Bool)?.expr), Sort::Bool));
        }
        let (Typed { expr, sort, .. }, negates) = (self.expr(operand)?, operator.text == "-");
        let expr = match (&sort, expr) {
            (Sort::Int, Expr::Int(value)) if negates => Expr::Int(-value),
            (Sort::Int, expr) => {
                Expr::Op(Operator::Int(Arithmetic::Sub), vec![Expr::Int(if negates { 0 } else { -1 }), expr])
            }
            (Sort::Const, expr) => {
                Expr::Op(if negates { Operator::ConstNegate } else { Operator::ConstNot }, vec![expr])
            }
            _ => {
                let message = format!("`{}` does not apply to `{sort}`", operator.text);
                return Err(self.error(operator.span, message, "it takes an `int` or a `const`; `!` negates a `bool`"));
            }
        };
        Ok(Typed::new(expr, sort))
    }

    pub fn binary(&mut self, operator: &Name, left: &'a ast::Expr, right: &'a ast::Expr) -> Checked<Typed> {
        let symbol = operator.text.as_str();
        let condition = match symbol {
            "&&" | "||" => return self.logical(symbol == "&&", left, right),
            "++" => {
                let (first, second) = (self.expr(left)?, self.expr(right)?);
                if !matches!(first.sort, Sort::List(_)) {
                    return Err(self.error(
                        left.span,
                        format!("`++` joins lists, but this is `{}`", first.sort),
                        "write `[...]`",
                    ));
                }
                let second = self.coerce(second, &first.sort, right.span)?;
                return Ok(Typed { expr: Expr::Op(Operator::Concat, vec![first.expr, second.expr]), ..first });
            }
            "~=" => {
                let sides = [self.expect(left, &Sort::Int.list()), self.expect(right, &Sort::Int.list())];
                Expr::Op(Operator::MatchesMask, sides.into_iter().map(|side| Ok(side?.expr)).collect::<Checked<_>>()?)
            }
            "==" => self.equality(left, right)?,
            "!=" => not(self.equality(left, right)?),
            "<" | ">" | "<=" | ">=" => {
                let (left, right) = (self.expect(left, &Sort::Int), self.expect(right, &Sort::Int));
                let (left, right) = (left?.expr, right?.expr);
                let less = Expr::Op(
                    Operator::Less,
                    if matches!(symbol, "<" | ">=") { vec![left, right] } else { vec![right, left] },
                );
                if symbol.ends_with('=') { not(less) } else { less }
            }
            _ => return self.in_block(|body| body.arithmetic(operator, left, right)),
        };
        Ok(Typed::new(condition, Sort::Bool))
    }

    fn logical(&mut self, is_and: bool, left: &'a ast::Expr, right: &'a ast::Expr) -> Checked<Typed> {
        let first = self.expect(left, &Sort::Bool);
        if matches!(first, Ok(Typed { expr: Expr::Bool(known), .. }) if known != is_and) {
            return first;
        }
        let second = self.in_block(|body| body.expect(right, &Sort::Bool))?.expr;
        let (then, otherwise) = if is_and { (second, Expr::Bool(false)) } else { (Expr::Bool(true), second) };
        Ok(Typed::new(Expr::choose(first?.expr, then, otherwise), Sort::Bool))
    }

    fn equality(&mut self, left: &'a ast::Expr, right: &'a ast::Expr) -> Checked<Expr> {
        let is_literal = matches!(self.expand(left).kind, ExprKind::Int(_) | ExprKind::Float(_));
        let (left, right) = if is_literal { (right, left) } else { (left, right) };
        let first = self.expr(left)?;
        self.equal_to(first, right)
    }

    /// `first == right`.
    pub fn equal_to(&mut self, first: Typed, right: &'a ast::Expr) -> Checked<Expr> {
        if first.sort == Sort::Const && matches!(self.expand(right).kind, ExprKind::Float(_)) {
            let checked = self.in_block(|body| {
                let first = body.bind("left", first);
                let second = body.hinted(right, Hint::Const(&body.width(&first)))?;
                Ok(Typed::new(Expr::Op(Operator::ConstEqual, vec![first.expr, second.expr]), Sort::Bool))
            });
            return Ok(checked?.expr);
        }
        let second = self.expr(right)?;
        if let (Sort::Const, Expr::Int(literal)) = (&first.sort, &second.expr) {
            return Ok(Expr::Op(Operator::ConstIs(*literal), vec![first.expr]));
        }
        let second = self.coerce(second, &first.sort, right.span)?;
        Ok(equal(first, second.expr))
    }

    fn width(&self, constant: &Typed) -> Expr {
        self.prelude("bits", vec![Expr::Op(Operator::TypeOfConst, vec![constant.expr.clone()])])
    }

    fn arithmetic(&mut self, operator: &Name, left: &'a ast::Expr, right: &'a ast::Expr) -> Checked<Typed> {
        use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let operation = match operator.text.as_str() {
            "+" => Add,
            "-" => Sub,
            "*" => Mul,
            "/" => Div,
            "%" => Rem,
            "&" => And,
            "|" => Or,
            "^" => Xor,
            "<<" => Shl,
            _ => Shr,
        };
        let (first, second) = (self.expr(left), self.expr(right));
        let (mut first, mut second) = (first?, second?);
        // An integer literal takes the width of the constant beside it.
        let mut widen = |literal: &mut Typed, constant: &mut Typed| {
            if matches!(literal.expr, Expr::Int(_)) && constant.sort == Sort::Const && !matches!(operation, Shl | Shr) {
                *constant = self.bind("operand", constant.clone());
                *literal =
                    Typed::new(self.prelude("wrap", vec![literal.expr.clone(), self.width(constant)]), Sort::Const);
            }
        };
        widen(&mut first, &mut second);
        widen(&mut second, &mut first);
        let (operator, wanted) = match (&first.sort, operation) {
            (Sort::Int, _) => (Operator::Int(operation), Sort::Int),
            (Sort::Const, Shl) => (Operator::Const(Shl), Sort::Int),
            (Sort::Const, Div | Rem | Shr) => {
                let message = format!("`{}` on a `const` depends on its sign", operator.text);
                return Err(self.error(
                    operator.span,
                    message,
                    "call `udiv`, `sdiv`, `urem`, `srem`, `lshr` or `ashr`",
                ));
            }
            (Sort::Const, _) => (Operator::Const(operation), Sort::Const),
            (Sort::Bool, _) => {
                let message = format!("`{}` does not apply to `bool`", operator.text);
                return Err(self.error(operator.span, message, "conditions are joined with `&&` and `||`"));
            }
            _ => return self.coerce(first, &Sort::Const, left.span),
        };
        let second = self.coerce(second, &wanted, right.span)?;
        Ok(Typed::new(Expr::Op(operator, vec![first.expr, second.expr]), first.sort))
    }
}

/// Whether two expressions of one sort are equal.
pub fn equal(first: Typed, second: Expr) -> Expr {
    match (&first.expr, &second) {
        (Expr::Opcode(_) | Expr::Int(_) | Expr::Bool(_) | Expr::Predicate(_), _)
            if std::mem::discriminant(&first.expr) == std::mem::discriminant(&second) =>
        {
            Expr::Bool(first.expr == second)
        }
        _ => Expr::Op(
            if first.sort == Sort::Const { Operator::ConstEqual } else { Operator::Equal },
            vec![first.expr, second],
        ),
    }
}
