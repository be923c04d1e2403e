package dev.resilience.internal.feign;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.PrivateField;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Wraps Spring Cloud LoadBalancer's client, whose delegate is a {@link GuardedClient} that handles each attempt. This
 * class passes the service's name to that client, and ends the balancer's retries at the deadline or at a shed reply.
 */
final class BalancedClient implements Client {
    private static final String PLAIN =
            "org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient";
    private static final String RETRYING =
            "org.springframework.cloud.openfeign.loadbalancer.RetryableFeignBlockingLoadBalancerClient";

    private final Client balancer;
    private final boolean retries;

    private BalancedClient(Client balancer, boolean retries) {
        this.balancer = balancer;
        this.retries = retries;
    }

    /**
     * Returns null if the client is not a load balancer. Its delegate is replaced in place, since a copy would lose a
     * subclass.
     */
    static @Nullable Client around(Client client, UnaryOperator<Client> guard) {
        for (Class<?> type = client.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().equals(PLAIN) || type.getName().equals(RETRYING)) {
                PrivateField<Client> field = PrivateField.optional(
                        type.getName(),
                        "delegate",
                        Client.class,
                        "a load-balanced Feign client does not send our headers, and may overrun its deadline");
                Client delegate = field.read(client);
                if (delegate == null) {
                    return null;
                }
                field.write(client, guard.apply(delegate));
                return new BalancedClient(client, type.getName().equals(RETRYING));
            }
        }
        return null;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        Attempts attempts = new Attempts(request.url(), options, retries);
        Call call = CurrentCall.get();
        DeadlineScope deadline = call == null ? null : call.deadline();
        Interrupter interrupter = deadline == null ? null : deadline.interruptOnExpiry();
        try (interrupter) {
            Response response = balancer.execute(request, attempts);
            if (call != null && !attempts.begun) {
                call.noteRemoteFailure(); // The service has no instance.
            }
            return response;
        } catch (IOException | RuntimeException e) {
            if (attempts.end instanceof Shed shed) {
                return shed.reply;
            }
            if (attempts.end != null) {
                throw attempts.end;
            }
            if (deadline != null) {
                deadline.check(e);
            }
            throw e;
        }
    }

    /** The attempts of one request. They extend its options, because the balancer passes those on unchanged. */
    static final class Attempts extends Request.Options {
        final String serviceUrl;
        private final boolean retried;
        private boolean begun;

        /** Once this is set, nothing more is sent. */
        private @Nullable RuntimeException end;

        Attempts(String serviceUrl, Request.Options options, boolean retried) {
            super(
                    options.connectTimeout(),
                    options.connectTimeoutUnit(),
                    options.readTimeout(),
                    options.readTimeoutUnit(),
                    options.isFollowRedirects());
            this.serviceUrl = serviceUrl;
            this.retried = retried;
        }

        Response send(Client client, Request request) throws IOException {
            if (end != null) {
                throw end;
            }
            begun = true;
            Response response;
            try {
                response = client.execute(request, this);
            } catch (DeadlineExceededException late) {
                end = late;
                throw late;
            }
            if (retried
                    && response.status() >= 400
                    && response.headers().getOrDefault(HeaderNames.SHED, List.of()).stream()
                            .anyMatch(HttpErrors::isShedPriority)) {
                end = new Shed(response);
                throw end;
            }
            return response;
        }
    }

    /** Carries a shed reply past the balancer, which may be configured to retry its status. */
    private static final class Shed extends RuntimeException {
        final transient Response reply;

        Shed(Response reply) {
            super("The service shed the request", null, false, false);
            this.reply = reply;
        }
    }
}
