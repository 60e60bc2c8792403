//! The language server, through its protocol. `cargo xtask ci editor` drives it from Neovim too.

use std::fs;

use combine_dsl::Libraries;
use expect_test::expect;
use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = "include \"shapes.rules\";\ninclude \"topic.rules\";\ngroup all = [shift];\n";
const SHAPES: &str = "/// `-x`.\npattern negation($d, $x) { match (G_SUB $d, #0, $x) }\n";
const TOPIC: &str = "\
rule shift for OP in [G_MUL] {
  /* 😀 */ match (OP $d:T, (negation $x), #c)
  let ones = ones(T)
  where c != ones
  apply (G_SUB $t, $c, $x), (G_SHL $d, $t, #(log2(c)))
  match (G_ADD $d, $x, #c)
  apply replace $d with $x
}
";

struct Client {
    connection: Connection,
    folder: TempDir,
    text: String,
}

impl Client {
    /// Opens `topic.rules`, which uses a name from a file that it does not include.
    fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("my rules ").tempdir().unwrap();
        for (name, text) in [("all.rules", ROOT), ("shapes.rules", SHAPES), ("topic.rules", "")] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let (server, connection) = Connection::memory();
        std::thread::spawn(|| gicombine_editor::serve(server, Libraries::default()));
        let mut client = Self { connection, folder, text: String::new() };
        client.request("initialize", json!({ "capabilities": {} }));
        client.connection.sender.send(Notification::new("initialized".into(), json!({})).into()).unwrap();
        assert_eq!(client.change(TOPIC), json!([]));
        client
    }

    fn uri(&self) -> String {
        format!("file://{}/topic.rules", self.folder.path().display()).replace(' ', "%20")
    }

    /// Gives the file's errors.
    fn change(&mut self, text: &str) -> Value {
        self.text = text.to_owned();
        let params = json!({ "textDocument": { "uri": self.uri() }, "contentChanges": [{ "text": text }] });
        self.connection.sender.send(Notification::new("textDocument/didChange".into(), params).into()).unwrap();
        let errors = self.connection.receiver.iter().find_map(|message| match message {
            Message::Notification(sent) if sent.params["uri"] == self.uri() => Some(sent.params["diagnostics"].clone()),
            _ => None,
        });
        errors.unwrap()
    }

    /// Gives the result, or the error's message.
    fn request(&self, method: &str, params: Value) -> Value {
        self.connection.sender.send(Request::new(1.into(), method.into(), params).into()).unwrap();
        let response = self.connection.receiver.iter().find(|message| matches!(message, Message::Response(_)));
        let response = json!(response.unwrap());
        response.get("result").unwrap_or(&response["error"]["message"]).clone()
    }

    /// Asks about the place just after the first `before`.
    fn ask(&self, method: &str, before: &str, new_name: &str) -> Value {
        let lines: Vec<_> = self.text[..self.text.find(before).unwrap() + before.len()].split('\n').collect();
        let position = json!({ "line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count() });
        let params = json!({ "textDocument": { "uri": self.uri() }, "position": position, "newName": new_name });
        self.request(&format!("textDocument/{method}"), params)
    }
}

fn place(uri: &str, range: &Value) -> String {
    format!("{}:{}:{}", uri.rsplit('/').next().unwrap(), range["start"]["line"], range["start"]["character"])
}

#[test]
fn errors_come_and_go() {
    let mut client = Client::start();
    let errors = client.change(&TOPIC.replace("negation", "negatoin").replace('\n', "\r\n"));
    assert_eq!(place("", &errors[0]["range"]), ":1:28");
    assert_eq!(errors[0]["message"], "unknown opcode `negatoin`\nhelp: did you mean `negation`?");
    assert_eq!(client.change(TOPIC), json!([]));
}

#[test]
fn hover() {
    let client = Client::start();
    let hover = |before| client.ask("hover", before, "")["contents"]["value"].as_str().unwrap_or("nothing").to_owned();
    let places = ["(nega", "(G_SUB $", "(G_SU", "#(lo", "where c", "let o", "= o", "  wh"];
    expect![[r#"
        ```gicombine
        pattern negation($d, $x) { match (G_SUB $d, #0, $x) }
        ```

        `-x`.
        --
        ```gicombine
        $t: reg of type T
        ```
        --
        ```gicombine
        opcode G_SUB(out $d:T, $a:T, $b:T) {
          flags nuw, nsw;
          poison if nuw && sub_wraps(a, b, false) || nsw && sub_wraps(a, b, true);
          $d = a - b;
        }
        ```

        `a - b`.
        --
        ```gicombine
        fn log2(c: const) -> int = bits(c) - 1 - leading_zeros(c);
        ```

        The position of the highest one; -1 for zero.
        --
        ```gicombine
        c: const
        ```
        --
        ```gicombine
        ones: const
        ```
        --
        ```gicombine
        fn ones(T: type) -> const = low_bits(bits(T), bits(T));
        ```

        A lane of `T` with every bit set.
        --
        nothing"#]]
    .assert_eq(&places.map(hover).join("\n--\n"));
}

#[test]
fn definitions() {
    let client = Client::start();
    let definition = |before| {
        let found = client.ask("definition", before, "");
        place(found["uri"].as_str().unwrap(), &found["range"])
    };
    assert_eq!(["(nega", "(O", "with $"].map(definition), ["shapes.rules:1:8", "topic.rules:0:15", "topic.rules:5:20"]);
    let found = client.ask("definition", "#(lo", "");
    let copy = fs::read_to_string(found["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    assert!(
        copy.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap().starts_with("fn log2(")
    );
}

#[test]
fn completion_works_in_a_half_written_rule() {
    let mut client = Client::start();
    client.change("rule r { match (G_ADD $d, $x, #c):$add where $add. && is_ apply (G_ $\ngroup g = [al");
    let labels = |before| -> Vec<String> {
        let offers = client.ask("completion", before, "");
        offers.as_array().unwrap().iter().map(|offer| offer["label"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(labels("(G_ $"), ["$add", "$d", "$x"]);
    assert_eq!(labels("[al"), ["all"]);
    for (before, wanted) in [("$add.", "nuw"), ("is_", "is_pow2"), ("is_", "c"), ("apply (G_", "G_SHL")] {
        assert!(labels(before).contains(&wanted.to_owned()), "{wanted}");
    }
}

#[test]
fn rename() {
    let client = Client::start();
    let rename = |(before, name)| {
        let answer = client.ask("rename", before, name);
        let Some(files) = answer["changes"].as_object() else { return format!("{name}: {answer}\n") };
        let edits = files.iter().flat_map(|(uri, edits)| edits.as_array().unwrap().iter().map(move |edit| (uri, edit)));
        format!("{name}: {}\n", edits.map(|(uri, edit)| place(uri, &edit["range"])).collect::<Vec<_>>().join(" "))
    };
    let renames = [
        ("where c", "factor"),
        ("let o", "full"),
        ("(nega", "minus"),
        ("rule s", "scale"),
        ("(O", "MUL"),
        ("where c", "x"),
        ("$d:T", "s32"),
        ("$d:T", "i32"),
        ("where c", "a b"),
        ("#(lo", "lg"),
    ];
    expect![[r#"
        factor: topic.rules:1:43 topic.rules:3:8 topic.rules:4:20 topic.rules:4:50
        full: topic.rules:2:6 topic.rules:3:13
        minus: shapes.rules:1:8 topic.rules:1:28
        scale: all.rules:2:13 topic.rules:0:5
        MUL: topic.rules:0:15 topic.rules:1:18
        x: "`x` is already in use"
        s32: "`s32` is a word of the language"
        i32: "that would be an error: `i32` is no type"
        a b: "`a b` is no name: use letters, digits and `_`"
        lg: "`log2` is built in, in prelude/functions.rules"
    "#]]
    .assert_eq(&renames.map(rename).concat());
}

#[test]
fn bad_requests_get_an_error_and_the_server_goes_on() {
    let client = Client::start();
    assert_eq!(client.request("textDocument/hover", json!({})), "the file is not open");
    assert_eq!(client.request("made/up", json!({})), "unknown method made/up");
    let far = json!({ "textDocument": { "uri": client.uri() }, "position": { "line": 999, "character": 999 } });
    assert_eq!(client.request("textDocument/hover", far), Value::Null);
    assert_eq!(client.ask("formatting", "rule", "")[0]["newText"], TOPIC.replace("*/ match", "*/\n  match"));
}
