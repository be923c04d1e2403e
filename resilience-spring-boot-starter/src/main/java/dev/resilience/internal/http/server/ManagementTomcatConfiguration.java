package dev.resilience.internal.http.server;

import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Adds the {@link OriginValve} to a management port's server, which the application's post-processors do not see. */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
@ConditionalOnBean(name = "resilienceOriginValveInstaller")
public final class ManagementTomcatConfiguration {
    @Bean
    static TomcatConfiguration.Installer resilienceManagementOriginValveInstaller(Environment environment) {
        return TomcatConfiguration.resilienceOriginValveInstaller(environment);
    }
}
