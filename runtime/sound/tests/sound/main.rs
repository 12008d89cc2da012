mod mixing;
mod protocol;
