package dev.resilience.shop.payment;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import java.util.Set;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

@Component
class PaymentGateway {
    record Charge(long orderId, int amountCents) {}

    private static final Set<HttpStatusCode> APPROVALS = Set.of(HttpStatus.OK, HttpStatus.CREATED);

    private final RestClient http;

    PaymentGateway(@Qualifier("gatewayClient") RestClient http) {
        this.http = http;
    }

    /**
     * Returns whether the charge was approved. It is safe to repeat, because the gateway gives one answer for each
     * idempotency key. A decline is an answer and not a failure, so it does not count against the breaker, which is set in
     * application.yml.
     */
    @RateLimited(name = "payment-gateway", rate = "500/s")
    @CircuitBreaker(name = "payment")
    @Timeout(name = "payment", duration = "3s")
    public boolean charge(Payment payment) {
        return http.post()
                .uri("/charges")
                .header("Idempotency-Key", payment.idempotencyKey())
                .body(new Charge(payment.orderId(), payment.amountCents()))
                .retrieve()
                .onStatus(HttpStatus.PAYMENT_REQUIRED::isSameCodeAs, (request, declined) -> {})
                // A 202 or a redirect leaves the charge open. As an approval it would ship unpaid goods,
                // and as a decline it would allow a second charge under a new key.
                .onStatus(status -> !APPROVALS.contains(status) && !status.isError(), (request, reply) -> {
                    throw new RestClientException("The gateway answered " + reply.getStatusCode());
                })
                .toBodilessEntity()
                .getStatusCode()
                .is2xxSuccessful();
    }
}
