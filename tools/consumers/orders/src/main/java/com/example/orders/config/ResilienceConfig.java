package com.example.orders.config;

import com.example.orders.common.Result;
import com.example.orders.common.UserContext;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.RefusalWriter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Tells the starter about this service's login and envelope. */
@Configuration
public class ResilienceConfig {
    @Bean
    public CallerResolver callers() {
        return (request, principal) -> new CallerResolver.Caller(UserContext.get(), null);
    }

    @Bean
    public RefusalWriter refusals() {
        return refusal -> Result.error(refusal.status(), refusal.reason());
    }

    @Bean
    public OutcomeClassifier envelopes() {
        return (result, error) -> result instanceof Result<?> reply && reply.code() >= 500
                ? OutcomeClassifier.Verdict.FAILURE
                : OutcomeClassifier.Verdict.NO_OPINION;
    }
}
