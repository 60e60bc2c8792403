//! What the common calls of LLVM's C++ mean in the rule language. Only general-purpose ones are here, whose meaning
//! their header states in full. A helper that is one combine's whole logic is left for a person to write as a rule.

use combine_dsl::Program;
use combine_dsl::program::OperandKind;
use combine_values::Predicate;
use rustc_hash::FxHashMap;

use super::Translated;
use super::arm::{label, value_name};
use super::pattern::{self, Inst, Operand};

/// What a C++ expression stands for. Each string is an expression of the rule language.
#[derive(Clone)]
pub enum Value {
    /// `Helper`, `MRI` and the like.
    Context,
    /// Match data that has not been assigned.
    Data(String),
    /// A matched instruction, by its index.
    Inst(usize),
    /// A matched `MachineOperand`, by its instruction and its place there.
    Operand(usize, usize),
    /// A register, by its name in the pattern.
    Register(String),
    Type(String),
    Int(String),
    Float(String),
    /// An `APInt`, a `ConstantInt` or a `ConstantFP`.
    Const(String),
    Predicate(String),
    Opcode(String),
    Flag(&'static str),
    List(Vec<Value>),
    Condition(Condition),
    Action(String),
}

/// Things that must all hold.
#[derive(Clone, Default)]
pub struct Condition {
    pub guards: Vec<String>,
    /// For each entry, one of its instructions must be matched too. The prover sees more in these than in a guard.
    pub definitions: Vec<Vec<Inst>>,
}

pub struct Vocabulary<'a> {
    pub program: &'a Program,
    pub insts: &'a [Inst],
    pub root: usize,
    /// The match data that has been assigned.
    pub data: FxHashMap<String, Value>,
}

/// The expression as an operand of any operator.
fn enclosed(expression: &str) -> String {
    let mut depth = 0;
    let is_loose = expression.chars().any(|letter| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        letter == ' ' && depth == 0
    });
    if is_loose { format!("({expression})") } else { expression.to_owned() }
}

fn guard(expression: String) -> Value {
    Value::Condition(Condition { guards: vec![expression], definitions: Vec::new() })
}

fn defined_by(choices: Vec<Inst>) -> Value {
    Value::Condition(Condition { guards: Vec::new(), definitions: vec![choices] })
}

fn undefined(register: &str) -> Inst {
    Inst::new("G_IMPLICIT_DEF", [Operand::named(register)])
}

fn constant(opcode: &str, register: &str, value: &str) -> Value {
    defined_by(vec![Inst::new(opcode, [Operand::named(register), Operand::literal(enclosed(value))])])
}

fn unknown<T>(name: &str) -> Translated<T> {
    Err(format!("it needs the C++ `{name}`"))
}

impl Condition {
    pub fn and(mut self, other: Self) -> Self {
        self.guards.extend(other.guards);
        self.definitions.extend(other.definitions);
        self
    }

    pub fn not(self) -> Translated<Self> {
        Ok(Self { guards: vec![format!("!{}", enclosed(&self.expression()?))], definitions: Vec::new() })
    }

    fn expression(self) -> Translated<String> {
        match &self.guards[..] {
            _ if !self.definitions.is_empty() => Err("a test of a definition stands under `!` or `||`".to_owned()),
            [] => Ok("true".to_owned()),
            [only] => Ok(only.clone()),
            several => Ok(several.iter().map(|one| enclosed(one)).collect::<Vec<_>>().join(" && ")),
        }
    }
}

impl Value {
    /// A name or a literal.
    pub fn named(path: &str) -> Translated<Self> {
        let (scope, name) = path.rsplit_once("::").unwrap_or(("", path));
        Ok(match (scope, name) {
            ("", "Helper" | "MRI") => Self::Context,
            ("", "true") => Self::Condition(Condition::default()),
            ("", "false") => guard(name.to_owned()),
            // A leading zero is octal in C++.
            ("", _) if name.parse::<u64>().is_ok() && (name == "0" || !name.starts_with('0')) => Self::Int(name.into()),
            ("", _) if name.starts_with("0x") => Self::Int(name.to_owned()),
            ("", _) if name.contains('.') && name.parse::<f64>().is_ok() => Self::Float(name.to_owned()),
            ("MachineInstr" | "MachineInstr::MIFlag", _) => Self::Flag(pattern::flag(name)?),
            (_, _) if name.starts_with("G_") => Self::Opcode(name.to_owned()),
            _ => {
                let lower = name.to_lowercase();
                let predicate = lower.split_once("cmp_").and_then(|(kind, word)| Predicate::parse(word, kind == "i"));
                return predicate.map_or(unknown(path), |predicate| Ok(Self::Predicate(predicate.rule_name())));
            }
        })
    }

    pub fn condition(self) -> Translated<Condition> {
        if let Self::Condition(condition) = self { Ok(condition) } else { Err("its C++ tests no `bool`".to_owned()) }
    }

    pub fn binary(self, operator: &str, right: Self) -> Translated<Self> {
        let join = |left: &str, right: &str| format!("{} {operator} {}", enclosed(left), enclosed(right));
        Ok(match (operator, self, right) {
            ("&&", left, right) => Self::Condition(left.condition()?.and(right.condition()?)),
            ("||", left, right) => guard(join(&left.condition()?.expression()?, &right.condition()?.expression()?)),
            ("+" | "-" | "*" | "/" | "%", Self::Int(left), Self::Int(right)) => Self::Int(join(&left, &right)),
            (_, Self::Int(left), Self::Int(right)) => guard(join(&left, &right)),
            ("==" | "!=", Self::Register(left), Self::Register(right)) => guard(format!("${left} {operator} ${right}")),
            ("==" | "!=", Self::Type(left), Self::Type(right))
            | ("==" | "!=", Self::Predicate(left), Self::Predicate(right))
            | ("==" | "!=", Self::Const(left), Self::Const(right) | Self::Int(right)) => guard(join(&left, &right)),
            _ => return unknown(operator),
        })
    }
}

impl Vocabulary<'_> {
    /// `${name}`. A label wins over an operand of the same name, as in TableGen.
    pub fn placeholder(&self, name: &str) -> Value {
        let labelled = self.insts.iter().position(|inst| inst.label.as_deref() == Some(name)).map(Value::Inst);
        let mut operands = self.insts.iter().enumerate().filter_map(|(index, inst)| {
            let position = inst.operands.iter().position(|operand| operand.name.as_deref() == Some(name))?;
            Some((!inst.defines(name, self.program), index, position))
        });
        let first = operands.by_ref().min().map(|(_, index, position)| Value::Operand(index, position));
        labelled.or(first).or_else(|| self.data.get(name).cloned()).unwrap_or_else(|| Value::Data(name.to_owned()))
    }

    pub fn unary(&self, operator: &str, operand: Value) -> Translated<Value> {
        Ok(match (operator, operand) {
            ("!", operand) => Value::Condition(operand.condition()?.not()?),
            ("-", Value::Int(value)) => Value::Int(format!("-{}", enclosed(&value))),
            ("-", Value::Float(value)) => Value::Float(format!("-{value}")),
            ("*", pointer @ (Value::Inst(_) | Value::Const(_))) => pointer,
            _ => return unknown(operator),
        })
    }

    pub fn function(&mut self, name: &str, arguments: &[Value]) -> Translated<Value> {
        use Value::{Context, Int, Register, Type};
        Ok(match (name, arguments) {
            ("isGuaranteedNotToBePoison", [Register(x), Context]) => guard(format!("never_poison(${x})")),
            ("isGuaranteedNotToBeUndef", [Register(x), Context]) => guard(format!("never_undef(${x})")),
            ("isGuaranteedNotToBeUndefOrPoison", [Register(x), Context]) => {
                guard(format!("never_undef(${x}) && never_poison(${x})"))
            }
            ("isKnownNeverNaN", [Register(x), Context]) => guard(format!("never_nan(${x})")),
            ("isKnownNeverSNaN", [Register(x), Context]) => guard(format!("never_signalling(${x})")),
            ("isKnownToBeAPowerOfTwo", [Register(x), Context]) => guard(format!("known_pow2(${x})")),
            ("isPowerOf2_32" | "isPowerOf2_64", [Int(n)]) => guard(format!("is_pow2_int({n})")),
            ("LLT::scalar", [Int(width)]) => Type(format!("scalar({width})")),
            ("LLT::fixed_vector", [Int(lanes), Int(width)]) => Type(format!("vector({lanes}, scalar({width}))")),
            _ => return unknown(name),
        })
    }

    pub fn method(&mut self, receiver: Value, name: &str, arguments: &[Value]) -> Translated<Value> {
        use Value::{Const, Context, Int, Register, Type};
        Ok(match (receiver, name, arguments) {
            (Context, ..) => return self.question(name, arguments),
            (Value::Inst(inst), "getOperand", [Int(position)]) => {
                Value::Operand(inst, position.parse().or(unknown(name))?)
            }
            (Value::Inst(inst), "getFlag", [Value::Flag(flag)]) => guard(format!("{}.{flag}", label(self.insts, inst))),
            (Value::Operand(inst, _), "getParent", []) => Value::Inst(inst),
            (Value::Operand(inst, position), _, []) => match (name, self.operand(inst, position)?) {
                ("getReg", (own, OperandKind::Register)) => Register(own.to_owned()),
                ("getImm", (own, OperandKind::Immediate)) => Int(value_name(own)),
                ("getPredicate", (own, OperandKind::Predicate)) => Value::Predicate(value_name(own)),
                ("getCImm", (own, OperandKind::Constant)) | ("getFPImm", (own, OperandKind::Float)) => {
                    Const(value_name(own))
                }
                _ => return unknown(name),
            },
            (Type(ty), "getScalarType" | "getElementType", []) => Type(format!("elem({ty})")),
            (Type(ty), "getSizeInBits", []) => Int(format!("size({ty})")),
            (Type(ty), "getScalarSizeInBits", []) => Int(format!("bits({ty})")),
            (Type(ty), "getNumElements", []) => Int(format!("lanes({ty})")),
            (Type(ty), "isScalar", []) => guard(format!("is_scalar({ty})")),
            (Type(ty), "isVector", []) => guard(format!("is_vector({ty})")),
            (Type(ty), "isScalable" | "isScalableVector", []) => guard(format!("is_scalable({ty})")),
            (Type(ty), "isPointerOrPointerVector", []) => guard(format!("is_pointer({ty})")),
            (Type(ty), "isPointer", []) if ty.starts_with("elem(") => guard(format!("is_pointer({ty})")),
            (Type(ty), "isPointer", []) => guard(format!("is_pointer({ty}) && !is_vector({ty})")),
            (Const(c), "getValue", []) => Const(c),
            (Const(c), "getSExtValue", []) => Int(format!("sint({c})")),
            (Const(c), "getZExtValue", []) => Int(format!("uint({c})")),
            (Const(c), "logBase2", []) => Int(format!("log2({c})")),
            (Const(c), "isOne", []) => guard(format!("{c} == 1")),
            (Const(c), "isMinusOne" | "isAllOnes", []) => guard(format!("{c} == -1")),
            (Const(c), "isPowerOf2", []) => guard(format!("is_pow2({c})")),
            (Const(c), "isMask", []) => guard(format!("is_mask({c})")),
            (Const(c), "isNegative", []) => guard(format!("is_negative({c})")),
            (Const(c), "isZero", []) if self.is_float(&c) => guard(format!("is_fzero({c})")),
            (Const(c), "isZero", []) => guard(format!("{c} == 0")),
            _ => return unknown(name),
        })
    }

    /// A method of `MachineRegisterInfo` or `CombinerHelper` that changes nothing.
    fn question(&mut self, name: &str, arguments: &[Value]) -> Translated<Value> {
        use Value::{Data, Float, Inst, Int, List, Opcode, Operand, Register, Type};
        Ok(match (name, arguments) {
            ("getType", [Register(x)]) => Type(format!("type(${x})")),
            ("hasOneNonDBGUse" | "hasOneUse", [Register(x)]) => guard(format!("one_use(${x})")),
            ("use_nodbg_empty" | "use_empty", [Register(x)]) => guard(format!("unused(${x})")),
            ("isPreLegalize", []) => guard("!legalized()".to_owned()),
            ("isLegal" | "isLegalOrBeforeLegalizer", [List(query)]) => {
                let [Opcode(opcode), List(types)] = &query[..] else { return unknown(name) };
                let types = types.iter().map(|ty| if let Type(ty) = ty { Ok(ty.as_str()) } else { unknown(name) });
                let legal = format!("is_legal({opcode}, [{}])", types.collect::<Translated<Vec<_>>>()?.join(", "));
                guard(if name == "isLegal" { legal } else { format!("!legalized() || {legal}") })
            }
            ("matchConstantOp", [Operand(inst, at), Int(value)]) => {
                constant("G_CONSTANT", self.operand(*inst, *at)?.0, value)
            }
            ("matchConstantFPOp", [Operand(inst, at), Float(value)]) => {
                constant("G_FCONSTANT", self.operand(*inst, *at)?.0, value)
            }
            ("matchEqualDefs", [Operand(first, at), Operand(second, other)]) => {
                guard(format!("${} == ${}", self.operand(*first, *at)?.0, self.operand(*second, *other)?.0))
            }
            ("matchSelectSameVal", [Inst(inst)]) => {
                return self.question("matchEqualDefs", &[Operand(*inst, 2), Operand(*inst, 3)]);
            }
            ("matchOperandIsZero", [Inst(inst), Int(at)]) => constant("G_CONSTANT", self.register(*inst, at)?, "0"),
            ("matchOperandIsUndef", [Inst(inst), Int(at)]) => defined_by(vec![undefined(self.register(*inst, at)?)]),
            ("matchUndefStore", [Inst(inst)]) => defined_by(vec![undefined(self.register(*inst, "0")?)]),
            ("matchAnyExplicitUseIsUndef", [Inst(inst)]) => {
                defined_by(self.sources(*inst)?.into_iter().map(undefined).collect())
            }
            ("matchUndefShuffleVectorMask", [Inst(inst)]) => {
                guard(format!("all(pick < 0 for pick in {})", value_name(self.operand(*inst, 3)?.0)))
            }
            ("matchOperandIsKnownToBeAPowerOfTwo", [Inst(inst), Int(at)]) => {
                guard(format!("known_pow2(${})", self.register(*inst, at)?))
            }
            (
                "matchConstantFoldBinOp"
                | "matchConstantFoldCastOp"
                | "matchCastOfInteger"
                | "matchConstantFoldFPBinOp"
                | "matchConstantFoldFMA",
                [Inst(inst), Data(data)],
            ) => return self.constant_operands(*inst, data),
            _ => return self.rewrite(name, arguments).map(Value::Action),
        })
    }

    /// A method of `CombinerHelper` that rewrites the root.
    fn rewrite(&self, name: &str, arguments: &[Value]) -> Translated<String> {
        use Value::{Const, Float, Inst, Int, Register};
        let [Inst(inst), arguments @ ..] = arguments else { return unknown(name) };
        let result = self.register(self.root, "0").ok().filter(|_| *inst == self.root);
        let Some(d) = result else { return unknown(name) };
        Ok(match (name, arguments) {
            ("eraseInst", []) => "erase".to_owned(),
            ("replaceInstWithUndef", []) => format!("(G_IMPLICIT_DEF ${d})"),
            ("replaceInstWithConstant", [Int(value) | Const(value)]) => {
                format!("(G_CONSTANT ${d}, #{})", enclosed(value))
            }
            ("replaceInstWithFConstant", [Float(value) | Const(value)]) => format!("(G_FCONSTANT ${d}, #{value})"),
            ("replaceSingleDefInstWithReg", [Register(x)]) => format!("replace ${d} with ${x}"),
            ("replaceSingleDefInstWithOperand", [Int(at)]) => {
                format!("replace ${d} with ${}", self.register(*inst, at)?)
            }
            ("applyCombineConstantFoldFpUnary", [Const(value)]) => {
                format!("(G_FCONSTANT ${d}, #{})", self.folded(*inst, value)?)
            }
            ("applySimplifyURemByPow2", []) => {
                format!("(G_AND ${d}, ${}, (G_ADD ${}, #-1))", self.register(*inst, "1")?, self.register(*inst, "2")?)
            }
            _ => return unknown(name),
        })
    }

    /// Requires every source to be a constant, and assigns what the instruction computes from them.
    fn constant_operands(&mut self, inst: usize, data: &str) -> Translated<Value> {
        let is_float = self.insts[inst].declaration(self.program)?.operands.last().is_some_and(|last| last.is_float);
        let (mut condition, mut values) = (Condition::default(), Vec::new());
        for source in self.sources(inst)? {
            let known =
                self.insts.iter().find(|other| other.opcode == "G_CONSTANT" && other.defines(source, self.program));
            let bound = known.and_then(|known| known.operands.get(1)?.name.as_deref());
            let value = value_name(bound.unwrap_or(source));
            if bound.is_none() {
                condition = condition
                    .and(constant(if is_float { "G_FCONSTANT" } else { "G_CONSTANT" }, source, &value).condition()?);
            }
            values.push(value);
        }
        self.data.insert(data.to_owned(), Value::Const(self.folded(inst, &values.join(", "))?));
        Ok(Value::Condition(condition))
    }

    /// The instruction's opcode, called on constants.
    fn folded(&self, inst: usize, arguments: &str) -> Translated<String> {
        let opcode = self.insts[inst].declaration(self.program)?;
        let is_cast = opcode.operands[opcode.results..].iter().all(|source| source.type_index != 0);
        let ty = if is_cast { format!("${}, ", self.register(inst, "0")?) } else { String::new() };
        // Of all the values that `G_ANYEXT` may give, one must be picked.
        Ok(format!("{}({ty}{arguments})", opcode.name.replace("G_ANYEXT", "G_ZEXT")))
    }

    fn operand(&self, inst: usize, position: usize) -> Translated<(&str, OperandKind)> {
        let operands = self.insts[inst].declared(self.program)?;
        let is_placed = operands.iter().take(position + 1).all(|(operand, _)| operand.list.is_none());
        let found =
            operands.get(position).and_then(|(operand, declared)| Some((operand.name.as_deref()?, declared.kind)));
        found.filter(|_| is_placed).ok_or_else(|| "its C++ reads an operand that has no name".to_owned())
    }

    fn register(&self, inst: usize, position: &str) -> Translated<&str> {
        Ok(self.operand(inst, position.parse().or(unknown(position))?)?.0)
    }

    fn sources(&self, inst: usize) -> Translated<Vec<&str>> {
        let positions = self.insts[inst].declaration(self.program)?.results..self.insts[inst].operands.len();
        let operands = positions.map(|position| self.operand(inst, position)).collect::<Translated<Vec<_>>>()?;
        Ok(operands.into_iter().filter(|(_, kind)| *kind == OperandKind::Register).map(|(name, _)| name).collect())
    }

    fn is_float(&self, constant: &str) -> bool {
        let values =
            self.insts.iter().filter(|inst| inst.opcode == "G_FCONSTANT").filter_map(|inst| inst.operands.get(1));
        values.filter_map(|value| value.name.as_deref()).any(|name| value_name(name) == constant)
    }
}
