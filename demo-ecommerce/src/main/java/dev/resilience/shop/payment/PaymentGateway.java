package dev.resilience.shop.payment;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class PaymentGateway {
    record Charge(long orderId, int amountCents) {}

    private final RestClient http;

    PaymentGateway(@Qualifier("gatewayClient") RestClient http) {
        this.http = http;
    }

    /** Safe to repeat: the gateway charges once per idempotency key. The breaker is set in application.yml. */
    @RateLimited(name = "payment-gateway", rate = "500/s")
    @CircuitBreaker(name = "payment")
    @Timeout(name = "payment", duration = "3s")
    public void charge(Payment payment) {
        http.post()
                .uri("/charges")
                .header("Idempotency-Key", payment.idempotencyKey())
                .body(new Charge(payment.orderId(), payment.amountCents()))
                .retrieve()
                .toBodilessEntity();
    }
}
