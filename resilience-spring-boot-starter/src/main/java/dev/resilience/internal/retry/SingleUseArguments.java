package dev.resilience.internal.retry;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Request;
import dev.resilience.internal.support.ArgumentValues;
import dev.resilience.internal.support.Repeatability;
import dev.resilience.internal.support.TypeMatcher;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Arguments that a first attempt may have used up, so that a second would succeed with a part of its input. */
final class SingleUseArguments {
    /** Types that can be read or written only once. */
    private static final TypeMatcher USED_UP = new TypeMatcher(
            "java.io.InputStream",
            "java.io.OutputStream",
            "java.io.Reader",
            "java.io.Writer",
            "java.io.DataInput",
            "java.io.DataOutput",
            "java.nio.Buffer",
            "java.nio.channels.Channel",
            "java.sql.ResultSet",
            "java.util.Enumeration",
            "java.util.Iterator",
            "java.util.Spliterator",
            "java.util.stream.BaseStream",
            "io.netty.buffer.ByteBuf",
            "kotlinx.coroutines.channels.ReceiveChannel",
            "okio.Source",
            "org.springframework.core.io.InputStreamResource",
            "org.springframework.core.io.buffer.DataBuffer");

    /** These may stand for a body that can be read or written once. Only the method's author can tell. */
    private static final TypeMatcher MAYBE_USED_UP = new TypeMatcher(
            "jakarta.servlet.ServletResponse",
            "java.util.concurrent.Flow$Publisher",
            "kotlinx.coroutines.flow.Flow",
            "org.reactivestreams.Publisher");

    /** These may also stand for such a body, if the HTTP request has one. */
    private static final TypeMatcher REQUESTS = new TypeMatcher(
            "jakarta.servlet.ServletRequest",
            "org.springframework.http.HttpInputMessage",
            "org.springframework.http.ReactiveHttpInputMessage",
            "org.springframework.web.reactive.function.server.ServerRequest",
            "org.springframework.web.server.ServerWebExchange",
            "org.springframework.web.servlet.function.ServerRequest");

    private SingleUseArguments() {}

    static Repeatability noneIn(Call call, boolean idempotent) {
        long elements = elementsOf(call.arguments());
        return () -> elementsOf(call.arguments()) >= elements
                && !ArgumentValues.anyMatch(
                        call.arguments(),
                        value -> USED_UP.matchesInstance(value) || (!idempotent && mayBeUsedUp(value, call)),
                        // A server's request and response always hold its streams and buffers.
                        value -> REQUESTS.matchesInstance(value) || MAYBE_USED_UP.matchesInstance(value));
    }

    /** The count decreases when an attempt drains a queue, or removes from a list what it has sent. */
    private static long elementsOf(@Nullable Object[] arguments) {
        long count = 0;
        for (Object argument : arguments) {
            if (argument instanceof Collection<?> collection && ArgumentValues.isOfJdk(argument)) {
                count += collection.size();
            } else if (argument instanceof Map<?, ?> map && ArgumentValues.isOfJdk(argument)) {
                count += map.size();
            }
        }
        return count;
    }

    /** A publisher that is a {@code Callable} too, as {@code Mono.just} is, gives its value to every subscriber. */
    private static boolean mayBeUsedUp(Object value, Call call) {
        return (MAYBE_USED_UP.matchesInstance(value) && !(value instanceof Callable))
                || (REQUESTS.matchesInstance(value) && mayHaveBody(call.request()));
    }

    private static boolean mayHaveBody(@Nullable Request request) {
        if (request == null) {
            return true;
        }
        String length = request.header("Content-Length");
        return length != null
                ? !length.equals("0")
                : request.header("Transfer-Encoding") != null || request.header("Content-Type") != null;
    }
}
