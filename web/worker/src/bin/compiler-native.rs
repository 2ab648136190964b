//! Every language to every target.

fn main() {
    terrace_web_worker::start();
}
