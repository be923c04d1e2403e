package dev.resilience.internal.actuator;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Boot ignores a key that it does not know, so a misspelled {@code expiresIn} would make a change last for ever. */
final class UnknownKeyCheck implements OperationInvokerAdvisor {
    private static final Set<String> ENDPOINT_IDS = Set.of("degradation", "resiliencechanges");

    @Override
    public OperationInvoker apply(
            EndpointId id, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type != OperationType.WRITE || !ENDPOINT_IDS.contains(id.toLowerCaseString())) {
            return invoker;
        }
        List<String> known = parameters.stream()
                .filter(each -> each.getType() == String.class)
                .map(OperationParameter::getName)
                .toList();
        return context -> {
            for (Map.Entry<String, Object> argument : context.getArguments().entrySet()) {
                String key = argument.getKey();
                // Spring Security takes its CSRF token from the query too, and JMX passes every parameter.
                if (!known.contains(key) && !key.equals("_csrf") && argument.getValue() != null) {
                    return EndpointResponses.error(
                            WebEndpointResponse.STATUS_BAD_REQUEST,
                            "The body has an unknown key " + Text.quote(key) + "." + Names.suggest(key, known));
                }
            }
            return invoker.invoke(context);
        };
    }
}
