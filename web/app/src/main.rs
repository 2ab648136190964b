fn main() {
    terrace_web_app::start();
}
