package com.example.orders.common;

/** The envelope of every reply, here and in the other services. */
public record Result<T>(int code, String message, T data) {
    public static <T> Result<T> ok(T data) {
        return new Result<>(200, "ok", data);
    }

    public static <T> Result<T> error(int code, String message) {
        return new Result<>(code, message, null);
    }

    public T orThrow() {
        if (code != 200) {
            throw new BizException(code, message);
        }
        return data;
    }
}
