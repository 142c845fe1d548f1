//! A small web server that no request can harm or hold up.

use hyper::{
    Method, Request, Response, StatusCode,
    body::Incoming,
    header::{ALLOW, CONTENT_TYPE, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use std::{
    collections::VecDeque, convert::Infallible, future::ready, io, net::SocketAddr, sync::Arc,
    time::Duration,
};
use tokio::{net::TcpListener, task::JoinHandle, time};

/// Each takes one of the files that clients leave free. A further one ends the oldest.
const MOST_CONNECTIONS: usize = 12;

/// For a request and its answer.
const DEADLINE: Duration = Duration::from_secs(10);

const LONGEST_HEAD: usize = 16 << 10;

/// Gives the answer to a `GET` of a path.
pub(super) type Pages = dyn Fn(&str) -> (StatusCode, String) + Send + Sync;

/// Answers on a thread of its own, and returns where.
pub(super) fn serve(address: SocketAddr, pages: Arc<Pages>) -> io::Result<SocketAddr> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .enable_time()
        .build()?;
    let listener = runtime.block_on(TcpListener::bind(address))?;
    let address = listener.local_addr()?;
    let thread = std::thread::Builder::new().name("metrics".into());
    thread.spawn(move || runtime.block_on(accept(listener, pages)))?;
    Ok(address)
}

async fn accept(listener: TcpListener, pages: Arc<Pages>) {
    let mut open = VecDeque::<JoinHandle<()>>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Such as for want of files, which may pass.
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        open.retain(|task| !task.is_finished());
        if open.len() >= MOST_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            // It may be a good request that has yet to have its turn.
            time::sleep(Duration::from_millis(2)).await;
            oldest.abort();
            let _ = oldest.await;
        }
        let pages = pages.clone();
        open.push_back(tokio::spawn(async move {
            let answer = |request| ready(Ok::<_, Infallible>(answer(&request, &*pages)));
            let connection = http1::Builder::new()
                .keep_alive(false)
                .half_close(true)
                .max_buf_size(LONGEST_HEAD)
                .serve_connection(TokioIo::new(stream), service_fn(answer));
            let _ = time::timeout(DEADLINE, connection).await;
        }));
    }
}

/// No body is ever read.
fn answer(request: &Request<Incoming>, pages: &Pages) -> Response<String> {
    let (status, text) = match *request.method() {
        Method::GET | Method::HEAD => pages(request.uri().path()),
        _ => (StatusCode::METHOD_NOT_ALLOWED, String::new()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    let headers = response.headers_mut();
    let format = "text/plain; version=0.0.4; charset=utf-8";
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(format));
    headers.insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}
