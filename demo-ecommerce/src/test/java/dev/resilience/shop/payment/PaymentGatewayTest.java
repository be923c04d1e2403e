package dev.resilience.shop.payment;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.requestTo;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withRawStatus;

import dev.resilience.shop.orders.OrderStatus;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

class PaymentGatewayTest {
    @ParameterizedTest
    @ValueSource(ints = {303, 409, 502})
    void aReplyThatNeitherApprovesNorDeclinesIsNoAnswer(int status) {
        RestClient.Builder client = RestClient.builder();
        MockRestServiceServer.bindTo(client)
                .build()
                .expect(requestTo("/charges"))
                .andRespond(withRawStatus(status));
        var gateway = new PaymentGateway(client.build());

        assertThatThrownBy(() -> gateway.charge(new Payment(1, "key", 1200, OrderStatus.PENDING)))
                .isInstanceOf(RestClientException.class)
                .hasMessageContaining("" + status);
    }
}
