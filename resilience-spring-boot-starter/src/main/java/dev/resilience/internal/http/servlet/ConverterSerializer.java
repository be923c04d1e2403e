package dev.resilience.internal.http.servlet;

import dev.resilience.internal.http.ProblemRenderer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpOutputMessage;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/**
 * Writes a body with the converters that controllers use. It writes to memory, so a failure leaves no partial reply.
 */
final class ConverterSerializer implements ProblemRenderer.Serializer {
    private final Supplier<List<HttpMessageConverter<?>>> converters;

    ConverterSerializer(ApplicationContext context) {
        converters = SingletonSupplier.of(() -> convertersOf(context))::obtain;
    }

    /** An application without Spring MVC may still have converters as beans. */
    private static List<HttpMessageConverter<?>> convertersOf(ApplicationContext context) {
        List<HttpMessageConverter<?>> all = new ArrayList<>(Dispatchers.HAS_MVC ? Mvc.converters(context) : List.of());
        if (all.isEmpty()) {
            context.getBeanProvider(HttpMessageConverter.class).orderedStream().forEach(all::add);
        }
        return all;
    }

    @Override
    @SuppressWarnings("unchecked") // The converter has said that it can write this class.
    public byte @Nullable [] write(Object body, MediaType type) throws IOException {
        for (HttpMessageConverter<?> converter : converters.get()) {
            if (converter.canWrite(body.getClass(), type)) {
                Buffer buffer = new Buffer();
                ((HttpMessageConverter<Object>) converter).write(body, type, buffer);
                return buffer.bytes.toByteArray();
            }
        }
        return null;
    }

    private static final class Buffer implements HttpOutputMessage {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final HttpHeaders headers = new HttpHeaders();

        @Override
        public OutputStream getBody() {
            return bytes;
        }

        @Override
        public HttpHeaders getHeaders() {
            return headers;
        }
    }

    private static final class Mvc {
        static List<HttpMessageConverter<?>> converters(ApplicationContext context) {
            return context.getBeanProvider(RequestMappingHandlerAdapter.class)
                    .orderedStream()
                    .findFirst()
                    .map(RequestMappingHandlerAdapter::getMessageConverters)
                    .orElse(List.of());
        }
    }
}
