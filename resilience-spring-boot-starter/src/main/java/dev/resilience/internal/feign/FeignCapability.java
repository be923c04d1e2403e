package dev.resilience.internal.feign;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.Causes;
import dev.resilience.internal.httpclient.BlockingRequests;
import feign.Capability;
import feign.Client;
import feign.FeignException;
import feign.ResponseInterceptor;
import feign.Retryer;
import org.springframework.core.Ordered;

/** Wraps the parts of each Feign client. It is public because Feign calls it by reflection. */
public final class FeignCapability implements Capability, Ordered {
    private final BlockingRequests requests;

    FeignCapability(BlockingRequests requests) {
        this.requests = requests;
    }

    /** It comes first, because the wrappers of other capabilities would hide which client sends the request. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Client enrich(Client client) {
        Client balanced = BalancedClient.around(client, this::guarded);
        return balanced != null ? balanced : guarded(client);
    }

    private Client guarded(Client client) {
        return client instanceof GuardedClient ? client : new GuardedClient(Transport.of(client), requests);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return Retryer.NEVER_RETRY.equals(retryer) ? retryer : new BoundedRetryer(retryer);
    }

    /** Feign would report a deadline that passes inside a body as a reply that cannot be decoded. */
    @Override
    public ResponseInterceptor.Chain enrich(ResponseInterceptor.Chain chain) {
        return context -> {
            try {
                return chain.next(context);
            } catch (FeignException e) {
                DeadlineExceededException late = Causes.find(e, DeadlineExceededException.class);
                throw late != null ? late : e;
            }
        };
    }
}
