package com.example.orders.common;

public final class UserContext {
    private static final ThreadLocal<String> USER = new ThreadLocal<>();

    private UserContext() {}

    public static String get() {
        return USER.get();
    }

    public static void set(String userId) {
        USER.set(userId);
    }

    public static void clear() {
        USER.remove();
    }
}
