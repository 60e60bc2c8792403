//! Virtual registers: their names, classes and types, which any mention may give.

use std::fmt::Display;

use super::FunctionReader;
use super::numbers::MAX_NUMBER;
use crate::Ty;
use crate::ir::{Class, Value};
use crate::text::error::{Fault, Result, refuse};
use crate::text::listing::{Register, RegisterDetails};
use crate::text::syntax::cursor::Cursor;
use crate::text::syntax::literal::read_type;
use crate::text::syntax::yaml::{self, Token, Tokens};

/// One item of `registers:`.
#[derive(Default)]
struct Item<'a> {
    id: Option<&'a str>,
    class: Option<&'a str>,
    preferred: &'a str,
    flags: Vec<&'a str>,
}

impl<'a> FunctionReader<'_, 'a> {
    /// Reads the value of `registers:`.
    pub(super) fn read_register_list(&mut self, list: &'a str) -> Result<()> {
        let mut cursor = Cursor::new(list);
        // These lines are a quarter of a file that llc wrote, so they are matched whole.
        loop {
            let mut ahead = cursor;
            if !ahead.eat_text("\n  - { id: ") {
                break;
            }
            let (place, Ok(number)) = (ahead.rest(), ahead.number("", MAX_NUMBER)) else { break };
            let class = if ahead.eat_text(", class: ") { ahead.word() } else { "" };
            if class.is_empty() || !ahead.eat_text(", preferred-register: '', flags: [  ] }") {
                break;
            }
            self.list_register(number, place, class)?;
            cursor = ahead;
        }
        self.read_register_items(cursor.rest())?;
        self.scratch.listed_registers = self.listing.registers.len();
        for index in 0..self.listing.register_details.len() {
            let preferred = self.listing.register_details[index].preferred;
            if preferred.starts_with('%') {
                let value = self.read_register_name(&mut Cursor::new(preferred))?;
                self.listing.register_details[index].preferred_value = Some(value);
            }
        }
        Ok(())
    }

    fn read_register_items(&mut self, list: &'a str) -> Result<()> {
        yaml::check_closed(list)?;
        let (mut item, mut key) = (Item::default(), "");
        for token in Tokens::new(list).chain([Token::Dash]) {
            match (token, key) {
                (Token::Key(next @ ("id" | "class" | "preferred-register" | "flags")), _) => key = next,
                (Token::Scalar(text), "id") => item.id = Some(yaml::unquote(text)),
                (Token::Scalar(text), "class") => item.class = Some(yaml::unquote(text)),
                (Token::Scalar(text), "preferred-register") => item.preferred = yaml::unquote(text),
                (Token::Scalar(text), "flags") => item.flags.push(yaml::unquote(text)),
                (Token::Key(text) | Token::Scalar(text), _) => {
                    refuse!(text, "expected `id:`, `class:`, `preferred-register:` or `flags:`")
                }
                (Token::Dash | Token::Close("}"), _) if !key.is_empty() => {
                    self.list_item(std::mem::take(&mut item), std::mem::take(&mut key))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn list_item(&mut self, Item { id, class, preferred, flags }: Item<'a>, place: &str) -> Result<()> {
        let (Some(id), Some(class)) = (id, class) else { refuse!(place, "a register needs `id:` and `class:`") };
        let (mut digits, mut word) = (Cursor::new(id), Cursor::new(class));
        let number = digits.number("a register's number", MAX_NUMBER)?;
        digits.end_line()?;
        if word.word().is_empty() || !word.is_done() {
            refuse!(class, "expected a register class, a bank or `_`");
        }
        let is_word = |text: &str| Cursor::new(text).word() == text && !text.starts_with('-');
        if let Some(odd) = flags.iter().chain([&preferred]).find(|text| !is_word(text.trim_start_matches('%'))) {
            refuse!(odd, "expected a name");
        }
        let value = self.list_register(number, id, class)?;
        if !preferred.is_empty() || !flags.is_empty() {
            self.listing.register_details.push(RegisterDetails { value, preferred, preferred_value: None, flags });
        }
        Ok(())
    }

    #[inline]
    fn list_register(&mut self, number: u32, place: &str, class: &'a str) -> Result<Value> {
        if self.scratch.numbered_registers.get(number).is_some() {
            refuse!(place, "`%{number}` is listed twice");
        }
        let value = self.add_numbered_register(number);
        self.give_class(value, class)?;
        Ok(value)
    }

    #[inline]
    fn add_register(&mut self, name: &'a str, number: u32) -> Value {
        self.listing.registers.push(Register { name, number, ..Register::default() });
        self.function.add_value(Ty::NONE, Class::NONE)
    }

    #[inline]
    fn add_numbered_register(&mut self, number: u32) -> Value {
        let value = self.add_register("", number);
        self.scratch.numbered_registers.insert(number, value.0);
        value
    }

    /// `%7` or `%name`.
    #[inline(always)]
    pub(super) fn read_register_name(&mut self, cursor: &mut Cursor<'a>) -> Result<Value> {
        if !(cursor.eat(b'%') && cursor.peek().is_ascii_digit()) {
            let (value, after) = self.read_named_register(*cursor)?;
            *cursor = after;
            return Ok(value);
        }
        let number = cursor.number("a register's number", MAX_NUMBER)?;
        let known = self.scratch.numbered_registers.get(number);
        Ok(known.map_or_else(|| self.add_numbered_register(number), Value))
    }

    fn read_named_register(&mut self, mut cursor: Cursor<'a>) -> Result<(Value, Cursor<'a>)> {
        let name = cursor.register_name();
        if name.is_empty() {
            return Err(cursor.expected("a register's name or number"));
        }
        let value = self.scratch.named_registers.get(name).copied().unwrap_or_else(|| {
            let value = self.add_register(name, 0);
            self.scratch.named_registers.insert(name, value);
            value
        });
        Ok((value, cursor))
    }

    #[inline(always)]
    pub(super) fn give_class(&mut self, value: Value, name: &'a str) -> Result<()> {
        let class = if name == "_" { Class::NONE } else { self.class(name)? };
        let earlier = self.function.class(value);
        if std::mem::replace(&mut self.listing.registers[value.index()].has_class, true) && earlier != class {
            return Err(conflict(name, &name, &self.listing.class_name(earlier, self.subtarget.target())));
        }
        self.function.set_class(value, class);
        Ok(())
    }

    fn class(&mut self, name: &'a str) -> Result<Class> {
        let banks = self.subtarget.target().banks;
        // The names are too short to be worth a call to compare them.
        if let Some(bank) = banks.iter().position(|bank| bank.len() == name.len() && bank.bytes().eq(name.bytes())) {
            return Ok(Class(bank as u16 + 1));
        }
        if let Some(&class) = self.scratch.classes.get(name) {
            return Ok(class);
        }
        self.listing.classes.push(name);
        match u16::try_from(banks.len() + self.listing.classes.len()) {
            Ok(number) => Ok(*self.scratch.classes.entry(name).or_insert(Class(number))),
            Err(_) => refuse!(name, "a function may name at most {} register classes", u16::MAX),
        }
    }

    #[inline(always)]
    pub(super) fn read_register_type(&mut self, value: Value, cursor: &mut Cursor<'a>) -> Result<()> {
        let start = *cursor;
        let (ty, earlier) = (read_type(cursor, self.subtarget)?, self.function.ty(value));
        let register = &mut self.listing.registers[value.index()];
        if ty != earlier && (earlier != Ty::NONE || register.is_token) {
            return Err(conflict(start.rest(), &ty, &earlier));
        }
        register.is_token = ty == Ty::NONE;
        self.function.set_ty(value, ty);
        Ok(())
    }

    /// Numbers registers in order of appearance, as llc does. A complete, rising `registers:` keeps its numbers: named
    /// registers leave gaps in it, and our own output must read back the same.
    pub(super) fn number_registers(&mut self) {
        let (listed, unlisted) = self.listing.registers.split_at(self.scratch.listed_registers);
        let keeps_numbers = listed.is_sorted_by_key(|register| register.number)
            && listed.last().is_none_or(|last| last.number < MAX_NUMBER / 2)
            && unlisted.iter().all(|register| !register.name.is_empty());
        if !keeps_numbers {
            self.listing.registers.iter_mut().zip(0..).for_each(|(register, number)| register.number = number);
        }
    }
}

#[cold]
fn conflict(place: &str, here: &dyn Display, earlier: &dyn Display) -> Fault {
    Fault::at(place, format_args!("this register is `{here}` here, but `{earlier}` earlier"))
}
