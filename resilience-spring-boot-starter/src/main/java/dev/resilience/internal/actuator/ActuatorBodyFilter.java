package dev.resilience.internal.actuator;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.RequestPath;
import org.springframework.web.util.ServletRequestPathUtils;

/** Applies {@link ActuatorBodies} on a servlet container. */
final class ActuatorBodyFilter implements Filter {
    private static final int DISCARD_BYTES = 8192;

    private final ActuatorBodies bodies;

    ActuatorBodyFilter(ActuatorBodies bodies) {
        this.bodies = bodies;
    }

    @Override
    public void doFilter(ServletRequest servletRequest, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!(servletRequest instanceof HttpServletRequest request) || !mayHaveBody(request) || !covers(request)) {
            chain.doFilter(servletRequest, response);
            return;
        }
        InputStream input = request.getInputStream();
        if (request.getContentLengthLong() > ActuatorBodies.MAX_BYTES) {
            refuse(ActuatorBodies.TOO_LARGE, input, (HttpServletResponse) response);
            return;
        }
        byte[] body = input.readNBytes(ActuatorBodies.MAX_BYTES + 1);
        ActuatorBodies.ErrorReply error = bodies.check(request.getContentType(), body);
        if (error != null) {
            refuse(error, input, (HttpServletResponse) response);
        } else {
            chain.doFilter(new BufferedRequest(request, body), response);
        }
    }

    /** In HTTP/2 and later, a request can have a body without any header that announces it. */
    private static boolean mayHaveBody(HttpServletRequest request) {
        long length = request.getContentLengthLong();
        return length >= 0
                ? length > 0
                : request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null
                        || !request.getProtocol().startsWith("HTTP/1");
    }

    /** Matches the path as Spring MVC will see it, without the prefix of the dispatcher servlet. */
    private boolean covers(HttpServletRequest request) {
        RequestPath before = (RequestPath) request.getAttribute(ServletRequestPathUtils.PATH_ATTRIBUTE);
        try {
            return bodies.covers(ServletRequestPathUtils.parseAndCache(request).pathWithinApplication());
        } catch (IllegalArgumentException malformed) {
            return false; // Spring MVC cannot route it to an endpoint either.
        } finally {
            ServletRequestPathUtils.setParsedRequestPath(before, request);
        }
    }

    private static void refuse(ActuatorBodies.ErrorReply error, InputStream rest, HttpServletResponse response)
            throws IOException {
        byte[] json = error.json();
        response.setStatus(error.status());
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.getOutputStream().write(json);
        // The length is set after the write, because Tomcat also closes the request's input when a write reaches a
        // known content length.
        response.setContentLength(json.length);
        response.flushBuffer();
        long start = System.nanoTime();
        byte[] discarded = new byte[DISCARD_BYTES];
        try {
            while (System.nanoTime() - start < ActuatorBodies.LINGER.toNanos() && rest.read(discarded) >= 0) {
                // Closing a socket with unread data resets it, and the client would lose the reply.
            }
        } catch (IOException gone) {
            // The client has its reply, and has stopped sending.
        }
    }

    private static final class BufferedRequest extends HttpServletRequestWrapper {
        private final ByteArrayInputStream body;

        BufferedRequest(HttpServletRequest request, byte[] body) {
            super(request);
            this.body = new ByteArrayInputStream(body);
        }

        @Override
        public ServletInputStream getInputStream() {
            return new ServletInputStream() {
                @Override
                public int read() {
                    return body.read();
                }

                @Override
                public int read(byte[] into, int offset, int length) {
                    return body.read(into, offset, length);
                }

                @Override
                public boolean isFinished() {
                    return body.available() == 0;
                }

                @Override
                public boolean isReady() {
                    return true;
                }

                @Override
                public void setReadListener(ReadListener listener) {
                    throw new IllegalStateException("An endpoint reads its body synchronously.");
                }
            };
        }
    }

    /** Boot loads it into the context that serves the actuator, which is a child context on a management port. */
    @ManagementContextConfiguration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static final class Registration {
        @Bean
        FilterRegistrationBean<Filter> resilienceActuatorBodyFilter(ObjectProvider<ActuatorBodies> unlessDisabled) {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>();
            ActuatorBodies bodies = unlessDisabled.getIfAvailable();
            registration.setFilter(
                    bodies == null
                            ? (request, response, chain) -> chain.doFilter(request, response)
                            : new ActuatorBodyFilter(bodies));
            registration.setOrder(ActuatorBodies.FILTER_ORDER);
            return registration;
        }
    }
}
