package dev.resilience.core.spi;

import dev.resilience.core.spi.settings.Per;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds the key that {@code per} asks for, as text of bounded length. All calls with a null key count as one caller.
 */
public final class Keys {
    /** Under {@code per: user}, the start of a known user's key. */
    public static final String USER = "user:";

    /** Under {@code per: user}, the start of an anonymous caller's key. */
    public static final String IP = "ip:";

    private static final int MAX_LENGTH = 64;

    /** With the default {@code toString}, an object would be a new key in every call, and so would never be limited. */
    private static final ClassValue<Boolean> PRINTS_VALUE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return type.getMethod("toString").getDeclaringClass() != Object.class;
            } catch (NoSuchMethodException e) {
                return true; // An interface: its implementations decide.
            }
        }
    };

    private Keys() {}

    /**
     * Compiles a function that returns a call's key. With a null {@code per}, every key is null.
     *
     * @throws IllegalArgumentException if the application cannot know what {@code per} asks for
     */
    public static Function<Call, @Nullable String> compile(@Nullable Per per, CallSite site, Host host) {
        if (per == null) {
            return call -> null;
        }
        checkKnown(per, host);
        Function<Call, @Nullable Object> source = switch (per.source()) {
            case EXPRESSION -> site.key(per.detail());
            case USER -> Keys::userOrAddress;
            case IP -> ofRequest(Request::ip);
            case TENANT -> ofRequest(Request::tenant);
            case ROUTE -> ofRequest(Request::route);
            case HEADER -> ofRequest(request -> request.header(per.detail()));
        };
        return call -> text(source.apply(call));
    }

    /**
     * Checks that the application can identify the user or tenant that {@code per} asks for. Otherwise all callers from
     * one address, or all callers, would silently share one key.
     *
     * @throws IllegalArgumentException if it cannot
     */
    public static void checkKnown(Per per, Host host) {
        boolean unknown = per.source() == Per.Source.USER
                ? !host.knowsUsers()
                : per.source() == Per.Source.TENANT && !host.knowsTenants();
        if (unknown) {
            String advice = host.adviceOnCallers();
            throw new IllegalArgumentException("per is " + per + ", but this application has no way to know its " + per
                    + "s. "
                    + (advice.isEmpty() ? "Set per to \"#key\", and pass the " + per + " to Guard.key." : advice));
        }
    }

    private static Function<Call, @Nullable Object> ofRequest(Function<Request, @Nullable String> part) {
        return call -> {
            Request request = call.request();
            return request == null ? null : part.apply(request);
        };
    }

    /** The prefixes keep a user who is named like an address from spending that address's allowance. */
    private static @Nullable String userOrAddress(Call call) {
        String user = call.user();
        if (user != null) {
            return USER + user;
        }
        Request request = call.request();
        return request == null ? null : IP + request.ip();
    }

    /** Whether values of this type can be told apart by their text. */
    public static boolean printsValue(Class<?> type) {
        return type.isPrimitive() || PRINTS_VALUE.get(type);
    }

    /**
     * The key as text, or its SHA-256 digest if that is longer than 64 characters. It is null for null, and for an
     * object that does not override {@code toString}.
     */
    public static @Nullable String text(@Nullable Object key) {
        if (key == null || !(key instanceof String || key instanceof Number || printsValue(key.getClass()))) {
            return null;
        }
        String text = key.toString();
        return text.length() <= MAX_LENGTH ? text : digest(text);
    }

    private static String digest(String text) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
