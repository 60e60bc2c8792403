//! The formatter.

use combine_dsl::syntax::{TokenKind, items, tokens};
use combine_dsl::{Libraries, compile_text};
use expect_test::expect;
use gicombine_editor::format;

const MESSY: &str = r#"

// A file's comment.   
include"other.rules" ;let  OPS=[ G_ADD,G_SUB , ] ;



/// Documented.
required rule  first for( OP,k )in[(G_ADD,0),(G_MUL,1)]
{ // why
        match one_use( OP $d:<4 x s16>,$x:T,#-1 ):$op,
   ordered(G_SUB $e , $d,#( k+1 ):T)


  // The guard.
 where!is_vector( T )&&- k<1<<2&&<2 x s8>==T
 ||$op.nuw?xs [0]:/* inline */all(i>0 for i in 0 .. 4)
 apply(G_SUB $e,$parts ...)flags (nuw if a,$op&$op)memory ($op,8) match(G_ADD $d,_,_)apply erase

}
fn f($x,n:int,l:[ int ])->(a:int,b:const)={
let(a,b)=g( n );
(a,
b)
// Last.
};
opcode X(out float $d:T,k:int){ }
rule a_rule_that_is_too_long_for_one_line { match (G_ADD $destination, $x, #c) where c == 0 apply replace $destination with $x }
combiner "mine"{phase=legalized;rules=[first];}// The end."#;

#[test]
fn the_style() {
    expect![[r#"
        // A file's comment.
        include "other.rules";
        let OPS = [G_ADD, G_SUB,];

        /// Documented.
        required rule first for (OP, k) in [(G_ADD, 0), (G_MUL, 1)] { // why
          match one_use (OP $d:<4 x s16>, $x:T, #-1):$op,
            ordered (G_SUB $e, $d, #(k + 1):T)

          // The guard.
          where !is_vector(T) && -k < 1 << 2 && <2 x s8> == T
            || $op.nuw ? xs[0] : /* inline */ all(i > 0 for i in 0..4)
          apply (G_SUB $e, $parts...) flags(nuw if a, $op & $op) memory($op, 8)
          match (G_ADD $d, _, _) apply erase
        }
        fn f($x, n: int, l: [int]) -> (a: int, b: const) = {
          let (a, b) = g(n);
          (a,
            b)
          // Last.
        };
        opcode X(out float $d:T, k: int) {}
        rule a_rule_that_is_too_long_for_one_line {
          match (G_ADD $destination, $x, #c)
          where c == 0
          apply replace $destination with $x
        }
        combiner "mine" { phase = legalized; rules = [first]; } // The end.
    "#]]
    .assert_eq(&format("messy.rules", MESSY).unwrap());
}

#[test]
fn a_file_keeps_the_way_it_was_saved() {
    let clean = format("", MESSY).unwrap();
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(format("", &saved(MESSY)).unwrap(), saved(&clean));
    assert_eq!(format("", " \n").unwrap(), "");
}

#[test]
fn a_syntax_error_is_refused() {
    assert!(format("my.rules", "\ngroup g = [a b];").unwrap_err().to_string().contains("my.rules:2:14"));
}

/// The parse tree, and every token.
fn content(text: &str) -> (Vec<combine_dsl::syntax::Rule>, String) {
    let nodes = items(text, 0).unwrap().flat_map(|item| item.into_inner().flatten()).map(|pair| pair.as_rule());
    (nodes.collect(), tokens(text).map(|token| token.text.trim_end()).collect())
}

#[test]
fn any_spacing_and_comments_keep_their_content_and_settle_at_once() {
    let prelude = compile_text(&Libraries::default(), "", "").unwrap().sources.0;
    let mut random = fastrand::Rng::with_seed(1);
    for text in prelude.iter().map(|file| file.text.as_str()).chain([MESSY; 20]) {
        let (mut respaced, mut end, mut is_after_comment) = (String::new(), 0, false);
        for token in tokens(text) {
            let gap = &text[end..token.start];
            let others = [" ", "\n", "\n\n\n", "\t  ", " /* a */ ", " // b\n", "\n/* c\n d */\n"];
            let is_free = !gap.is_empty() && !is_after_comment && random.u32(..4) == 0;
            respaced += if is_free { others[random.usize(..others.len())] } else { gap };
            respaced += token.text;
            (end, is_after_comment) = (token.end(), token.kind == TokenKind::Comment);
        }
        let formatted = format("", &respaced).unwrap_or_else(|refusal| panic!("{refusal}"));
        assert!(content(&formatted) == content(&respaced), "{formatted}");
        assert_eq!(format("", &formatted).unwrap(), formatted);
    }
}
