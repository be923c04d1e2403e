package dev.resilience.internal.http;

import dev.resilience.web.RefusalWriter;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.function.SingletonSupplier;

/** Chooses the form of a problem's reply: an error page, the application's {@link RefusalWriter}, or RFC 9457. */
public final class ProblemRenderer implements SmartInitializingSingleton {
    /**
     * A complete response.
     *
     * @param writerHeaders the headers from the application's writer
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Reply(
            ProblemResponses.Problem problem,
            int status,
            String type,
            Map<String, List<String>> writerHeaders,
            byte[] body) {
        /** Each header replaces any existing one of its name. The caller must set Content-Length. */
        public void writeHeaders(BiConsumer<String, String> set, BiConsumer<String, String> add) {
            problem.headers().forEach(set);
            writerHeaders.forEach((name, values) -> {
                for (int i = 0; i < values.size(); i++) {
                    (i == 0 ? set : add).accept(name, values.get(i));
                }
            });
            set.accept(HttpHeaders.CONTENT_TYPE, type);
        }
    }

    /** Writes a body with the application's message converters or codecs. */
    @FunctionalInterface
    public interface Serializer {
        /** Returns null if none of them can write this body as that type. */
        byte @Nullable [] write(Object body, MediaType type) throws IOException;
    }

    private static final Log LOG = LogFactory.getLog(ProblemRenderer.class);

    private final Supplier<Optional<RefusalWriter>> writer;
    private final Supplier<ErrorPages> pages;
    private final AtomicBoolean warned = new AtomicBoolean();

    public ProblemRenderer(ApplicationContext context, boolean reactive) {
        // Filters are created before the application's beans, so those are looked up later.
        writer = SingletonSupplier.of(() ->
                Optional.ofNullable(context.getBeanProvider(RefusalWriter.class).getIfAvailable()))::obtain;
        pages = SingletonSupplier.of(() -> new ErrorPages(context, reactive))::obtain;
    }

    /** If there are two writer beans, this fails at start-up instead of at the first refusal. */
    @Override
    public void afterSingletonsInstantiated() {
        var unused = writer.get();
    }

    /**
     * Whether the reply is left to the application's error page. A writer takes precedence over Boot's whitelabel page.
     */
    public boolean showsPage(RequestState request, ProblemResponses.Problem problem) {
        return ErrorPages.isBrowser(request.header(HttpHeaders.ACCEPT))
                && !request.isForActuator()
                && HttpStatus.resolve(problem.status()) != null
                && (pages.get().hasOwn(problem.status())
                        || (writer.get().isEmpty() && pages.get().hasWhitelabel()));
    }

    /** The actuator keeps the usual reply, because probes and operators' scripts read its status. */
    public Reply render(@Nullable RequestState request, ProblemResponses.Problem problem, Serializer serializer) {
        RefusalWriter own = writer.get().orElse(null);
        if (own != null && request != null && !request.isForActuator()) {
            try {
                Object answer = own.body(new RefusalWriter.Refusal(
                        problem.status(),
                        problem.reason(),
                        problem.guard(),
                        problem.detail(),
                        problem.retryAfter(),
                        request.httpRequest()));
                if (answer != null) {
                    return serialize(
                            answer instanceof HttpEntity<?> entity ? entity : new HttpEntity<>(answer),
                            problem,
                            serializer);
                }
            } catch (Exception | LinkageError | AssertionError | StackOverflowError e) {
                report(e);
            }
        }
        return new Reply(
                problem,
                problem.status(),
                MediaType.APPLICATION_PROBLEM_JSON_VALUE,
                Map.of(),
                problem.json().getBytes(StandardCharsets.UTF_8));
    }

    private static Reply serialize(HttpEntity<?> entity, ProblemResponses.Problem problem, Serializer serializer)
            throws IOException {
        Object body = entity.getBody();
        MediaType stated = entity.getHeaders().getContentType();
        MediaType type = stated != null ? stated : defaultTypeOf(body);
        byte[] bytes;
        if (body == null) {
            bytes = new byte[0];
        } else if (body instanceof String text) {
            Charset charset = Objects.requireNonNullElse(type.getCharset(), StandardCharsets.UTF_8);
            type = type.getType().equals("text") ? new MediaType(type, charset) : type;
            bytes = text.getBytes(charset);
        } else if (ReactiveAdapterRegistry.getSharedInstance().getAdapter(body.getClass()) != null) {
            throw new IllegalArgumentException("It returned a future or a publisher. Return the body itself.");
        } else {
            bytes = serializer.write(body, type);
            if (bytes == null) {
                throw new IllegalArgumentException("No message converter or codec writes "
                        + body.getClass().getName() + " as " + type
                        + ". Add one, or return a ResponseEntity that has another Content-Type.");
            }
        }
        Map<String, List<String>> headers = new LinkedHashMap<>();
        entity.getHeaders().forEach(headers::put);

        int status = entity instanceof ResponseEntity<?> reply
                ? reply.getStatusCode().value()
                : problem.status();
        return new Reply(problem, status, type.toString(), headers, bytes);
    }

    private static MediaType defaultTypeOf(@Nullable Object body) {
        if (body instanceof ProblemDetail) {
            return MediaType.APPLICATION_PROBLEM_JSON;
        }
        return body instanceof String ? MediaType.TEXT_PLAIN : MediaType.APPLICATION_JSON;
    }

    private void report(Throwable failure) {
        String message = "The RefusalWriter failed, so the reply is application/problem+json";
        if (warned.getAndSet(true)) {
            LOG.debug(message, failure);
        } else {
            LOG.warn(message + ". Further failures are logged at DEBUG.", failure);
        }
    }
}
