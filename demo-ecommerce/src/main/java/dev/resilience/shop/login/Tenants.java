package dev.resilience.shop.login;

import dev.resilience.web.CallerResolver;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.stereotype.Component;

/** One account belongs to a reseller on a free trial. Everyone else is a retail customer. */
@Component
class Tenants implements CallerResolver {
    private static final Caller RETAIL = new Caller(null, "retail");
    private static final Caller TRIAL = new Caller(null, "trial.co");

    @Override
    public Caller resolve(HttpRequest request, @Nullable Principal shopper) {
        return shopper != null && shopper.getName().equals("shopper100") ? TRIAL : RETAIL;
    }
}
