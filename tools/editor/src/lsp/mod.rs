//! The language server. It keeps nothing but the open files, and checks them anew for each answer.

mod complete;
mod describe;
mod names;
mod protocol;
mod rename;
mod workspace;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use combine_dsl::Libraries;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use names::Index;
use workspace::Workspace;

/// Speaks the Language Server Protocol on standard input and output, until the client is done.
///
/// # Errors
/// If the client breaks the protocol.
pub fn serve_stdio(libraries: Libraries) -> Result<()> {
    let (connection, threads) = Connection::stdio();
    serve(connection, libraries)?;
    Ok(threads.join()?)
}

/// As [`serve_stdio`], on any connection.
///
/// # Errors
/// If the client breaks the protocol.
pub fn serve(connection: Connection, libraries: Libraries) -> Result<()> {
    connection.initialize(json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["$", "(", "."] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentFormattingProvider": true,
    }))?;
    let mut server = Server { workspace: Workspace::new(libraries)?, is_stale: false, marked: FxHashSet::default() };
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => connection.sender.send(server.respond(request).into())?,
            Message::Notification(notification) if notification.method == "exit" => bail!("exit came before shutdown"),
            Message::Notification(notification) => _ = server.notice(&notification),
            Message::Response(_) => {}
        }
        // While keys keep coming, only the last text is worth checking.
        if connection.receiver.is_empty() && std::mem::take(&mut server.is_stale) {
            for notification in server.diagnostics() {
                connection.sender.send(notification.into())?;
            }
        }
    }
    Ok(())
}

struct Server {
    workspace: Workspace,
    /// Whether a file has changed since errors were last sent.
    is_stale: bool,
    /// The files that the client shows errors in.
    marked: FxHashSet<PathBuf>,
}

impl Server {
    fn notice(&mut self, Notification { method, params }: &Notification) -> Option<()> {
        let uri = params["textDocument"]["uri"].as_str()?;
        match method.as_str() {
            "textDocument/didOpen" => self.workspace.open(uri, params["textDocument"]["text"].as_str()?),
            "textDocument/didChange" => {
                self.workspace.open(uri, params["contentChanges"].as_array()?.last()?["text"].as_str()?);
            }
            "textDocument/didClose" => self.workspace.close(uri),
            _ => {}
        }
        self.is_stale = true;
        Some(())
    }

    fn diagnostics(&mut self) -> Vec<Notification> {
        let mut found: FxHashMap<_, _> = self.marked.drain().map(|path| (path, Vec::new())).collect();
        found.extend(self.workspace.diagnostics());
        self.marked.extend(found.iter().filter(|(_, errors)| !errors.is_empty()).map(|(path, _)| path.clone()));
        let publish = |(path, errors): (PathBuf, Vec<Value>)| {
            let params = json!({ "uri": self.workspace.uri(&path), "diagnostics": errors });
            Notification::new("textDocument/publishDiagnostics".to_owned(), params)
        };
        found.into_iter().map(publish).collect()
    }

    fn respond(&self, Request { id, method, params }: Request) -> Response {
        match self.answer(&method, &params) {
            Ok(Some(result)) => Response::new_ok(id, result),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("unknown method {method}")),
            Err(error) => Response::new_err(id, ErrorCode::RequestFailed as i32, format!("{error:#}")),
        }
    }

    fn answer(&self, method: &str, params: &Value) -> Result<Option<Value>> {
        let feature: fn(&Cursor<'_>, &Value) -> Result<Value> = match method {
            "textDocument/formatting" => return self.format(params).map(Some),
            "textDocument/hover" => |cursor, _| Ok(json!(describe::hover(cursor))),
            "textDocument/completion" => |cursor, _| Ok(json!(complete::complete(cursor))),
            "textDocument/definition" => |cursor, _| describe::definition(cursor),
            "textDocument/references" => |cursor, _| describe::references(cursor),
            "textDocument/rename" => |cursor, params| rename::rename(cursor, params["newName"].as_str().unwrap_or("")),
            _ => return Ok(None),
        };
        let (path, text) = self.workspace.document(params)?;
        let offset = protocol::offset(text, &params["position"]).context("the request has no position")?;
        let (analysis, file) = self.workspace.analyze(&path);
        let cursor = Cursor { workspace: &self.workspace, index: Index::new(&analysis), path, file, offset };
        feature(&cursor, params).map(Some)
    }

    fn format(&self, params: &Value) -> Result<Value> {
        let (path, text) = self.workspace.document(params)?;
        // Text with a syntax error is left as it is; the error is on the screen already.
        let formatted = crate::format(path, text).ok().filter(|formatted| formatted != text);
        let edit = |formatted| json!({ "range": protocol::range(text, 0..text.len()), "newText": formatted });
        Ok(formatted.into_iter().map(edit).collect())
    }
}

/// The place that a request is about.
struct Cursor<'a> {
    workspace: &'a Workspace,
    index: Index<'a>,
    path: PathBuf,
    /// The file's number in the analysis.
    file: u32,
    offset: usize,
}
