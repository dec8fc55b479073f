//! The server of `ralph ui`. It keeps nothing of the runs: each request reads the files that the terminal reads.

mod access;
mod actions;
mod address;
mod live;

use std::convert::Infallible;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use ralph_core::{Environment, Error, Project, Result};
use serde::Deserialize;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;

pub(crate) use address::Claim;

use crate::{machine, page};
use access::Visit;
use actions::{Action, Commands};
use address::Address;

const MAX_FORM_BYTES: usize = 4 << 20;
const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) struct Server {
    environment: Environment,
    address: Address,
    /// Ralph's own program. Its path is taken at the start, since an upgrade may replace the file.
    program: PathBuf,
    model_flags: Vec<String>,
    /// A secret that leads to the page once.
    ticket: Mutex<Option<String>>,
}

type Shared = State<Arc<Server>>;

/// What follows the `?` of an address.
#[derive(Deserialize)]
struct Parameters {
    run: Option<String>,
    /// The key of the diff that the page shows already.
    diff: Option<String>,
    /// The name of a picture.
    name: Option<String>,
}

impl Server {
    pub(crate) fn new(
        project: &Project,
        address: Address,
        model_flags: Vec<String>,
    ) -> Result<Self> {
        Ok(Self {
            environment: project.environment().clone(),
            address,
            program: std::env::current_exe()?,
            model_flags,
            ticket: Mutex::new(None),
        })
    }

    /// An address for a browser's command line, which the machine's other users can read.
    pub(crate) fn one_time_url(&mut self) -> Result<String> {
        let ticket = address::new_secret()?;
        let url = format!("http://{}/{ticket}", self.address.host());
        self.ticket = Mutex::new(Some(ticket));
        Ok(url)
    }

    /// Serves until the process is ended.
    pub(crate) fn serve(self, listener: &TcpListener) -> Result<()> {
        let root = format!("/{}/", self.address.secret);
        let server = Arc::new(self);
        let style = ([(header::CONTENT_TYPE, "text/css")], page::STYLE);
        let script = ([(header::CONTENT_TYPE, "text/javascript")], page::SCRIPT);
        let routes = Router::new()
            .route(root.trim_end_matches('/'), get(Redirect::to(&root)))
            .route(&root, get(view))
            .route(&format!("{root}style.css"), get(style))
            .route(&format!("{root}page.js"), get(script))
            .route(&format!("{root}history"), get(history))
            .route(&format!("{root}picture"), get(picture))
            .route(&format!("{root}events"), get(events))
            .route(&format!("{root}act"), post(act))
            .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
            .layer(middleware::from_fn_with_state(Arc::clone(&server), guard))
            .with_state(server);
        let listener = listener.try_clone()?;
        listener.set_nonblocking(true)?;
        machine::async_runtime()?.block_on(async {
            Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await?)
        })
    }

    /// The response to a request that does not get through to the page.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let header_text = |name| Some(request.headers().get(name)?.to_str().unwrap_or_default());
        let visit = Visit {
            is_get: request.method() == Method::GET,
            path: request.uri().path(),
            host: header_text(header::HOST),
            origin: header_text(header::ORIGIN),
        };
        if self.takes_ticket(visit) {
            return Some(Redirect::to(&self.address.url()).into_response());
        }
        let reason = access::refusal(visit, &self.address)?;
        Some((StatusCode::FORBIDDEN, reason).into_response())
    }

    fn takes_ticket(&self, visit: Visit) -> bool {
        let is_the_ticket = |ticket: &mut String| access::begins_with_secret(visit.path, ticket);
        access::has_own_host(visit, &self.address)
            && self
                .ticket
                .lock()
                .is_ok_and(|mut ticket| ticket.take_if(is_the_ticket).is_some())
    }
}

async fn guard(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = match server.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Does `work` on a thread that may block, in the project that is aimed at `run`. An error is sent as plain text.
async fn respond<T: IntoResponse>(
    server: Arc<Server>,
    run: Option<String>,
    work: impl FnOnce(&Server, &Project) -> Result<T> + Send + 'static,
) -> Response {
    let answer = move || {
        let project = Project::open(server.environment.clone(), &[]);
        match project.and_then(|project| work(&server, &project.with_run(run))) {
            Ok(response) => response.into_response(),
            Err(Error { message, hint, .. }) => (
                StatusCode::CONFLICT,
                format!("{message}\n{hint}").trim().to_owned(),
            )
                .into_response(),
        }
    };
    let crashed = (
        StatusCode::INTERNAL_SERVER_ERROR,
        "This is a fault in Ralph; please report it.",
    );
    tokio::task::spawn_blocking(answer)
        .await
        .unwrap_or_else(|_| crashed.into_response())
}

async fn view(
    State(server): Shared,
    Query(Parameters { run, diff, .. }): Query<Parameters>,
) -> Response {
    let is_overview = run.is_none();
    respond(server, run, move |_, project| {
        if is_overview {
            page::serve_overview(project).map(Html)
        } else {
            page::serve_run(project, diff.as_deref()).map(Html)
        }
    })
    .await
}

async fn history(
    State(server): Shared,
    Query(Parameters { run, .. }): Query<Parameters>,
) -> Response {
    respond(server, run, |_, project| {
        page::serve_history(project).map(Html)
    })
    .await
}

async fn picture(
    State(server): Shared,
    Query(Parameters { run, name, .. }): Query<Parameters>,
) -> Response {
    respond(server, run, |_, project| {
        let file = project
            .runs()
            .latest()?
            .picture_file(&name.unwrap_or_default());
        let file = file.ok_or_else(|| Error::setup("The run has no such picture.", ""))?;
        Ok(([(header::CONTENT_TYPE, "image/png")], std::fs::read(file)?))
    })
    .await
}

async fn act(State(server): Shared, Json(action): Json<Action>) -> Response {
    respond(server, None, |server, project| {
        let commands = Commands {
            program: &server.program,
            project,
            model_flags: &server.model_flags,
        };
        commands.perform(action)
    })
    .await
}

async fn events(State(server): Shared) -> impl IntoResponse {
    let (sender, receiver) = tokio::sync::mpsc::channel(16);
    std::thread::spawn(move || live::follow(&server.environment, &sender));
    Sse::new(ReceiverStream::new(receiver).map(Ok::<_, Infallible>))
}
