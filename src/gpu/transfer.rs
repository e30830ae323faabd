//! A copy from the device that goes on while the host does something else.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::error::catch_panic;

pub struct Transfer<T>(Option<State<T>>);

enum State<T> {
    UnderWay(Pin<Box<dyn Future<Output = T> + Send>>),
    Done(T),
}

impl<T> Transfer<T> {
    /// Polls the `copying` once, since a future does nothing before that.
    pub fn begin(copying: impl Future<Output = T> + Send + 'static) -> Self {
        let mut copying = Box::pin(copying);
        Self(Some(match copying.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => State::Done(outcome),
            Poll::Pending => State::UnderWay(copying),
        }))
    }

    /// Waits for the device. It may be called only once.
    pub fn finish(&mut self) -> T {
        match self.0.take().expect("the transfer has not been finished") {
            State::UnderWay(copying) => pollster::block_on(copying),
            State::Done(outcome) => outcome,
        }
    }
}

impl<T> Drop for Transfer<T> {
    /// CubeCL would use the staging buffer of an abandoned copy again while it is still mapped, and fail.
    fn drop(&mut self) {
        if self.0.is_some() {
            catch_panic(|| Ok(self.finish())).ok();
        }
    }
}
