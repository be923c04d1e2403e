package dev.resilience.shop.payment;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RefusedException;
import dev.resilience.shop.ShopSettings;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClientException;

/**
 * A timeout does not say whether the money moved. So a payment is committed as pending before the charge, and is sent
 * with the same idempotency key until the gateway confirms it.
 */
@Service
class Payments {
    private static final Logger log = LoggerFactory.getLogger(Payments.class);

    private final PaymentRecords records;
    private final PaymentGateway gateway;
    private final Duration reconcileAfter;

    Payments(PaymentRecords records, PaymentGateway gateway, ShopSettings settings) {
        this.records = records;
        this.gateway = gateway;
        this.reconcileAfter = settings.reconcileAfter();
    }

    @Degradable(name = "payment", priority = P0, writes = true)
    public Payment.Status pay(String shopper, long orderId) {
        Payment payment = records.open(shopper, orderId);
        return payment.status() == Payment.Status.PAID ? payment.status() : settle(payment);
    }

    @Degradable(name = "payment", priority = P0)
    public Payment.Status status(String shopper, long orderId) {
        return records.find(shopper, orderId).status();
    }

    /** Finishes the payments that a timeout, an open breaker or a crash left pending. */
    @Scheduled(fixedDelay = 1000)
    public void reconcile() {
        for (Payment payment : records.pendingFor(reconcileAfter)) {
            if (settle(payment) == Payment.Status.PENDING) {
                return;
            }
        }
    }

    private Payment.Status settle(Payment payment) {
        Payment.Status status = Payment.Status.PAID;
        try {
            gateway.charge(payment);
        } catch (RefusedException | DeadlineExceededException | RestClientException e) {
            log.debug("The payment of order {} stays pending", payment.orderId(), e);
            status = Payment.Status.PENDING;
        }
        records.update(payment, status);
        return status;
    }
}
