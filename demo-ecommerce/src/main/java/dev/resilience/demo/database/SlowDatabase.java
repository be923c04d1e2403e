package dev.resilience.demo.database;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.stereotype.Component;

/**
 * Holds each borrowed connection for an extra 15 to 40 ms, as a busy database across a network would. The pool of 10
 * then serves at most about 360 queries or transactions a second, whatever the machine.
 */
@Component
@ConditionalOnBooleanProperty("shop.slow-database")
class SlowDatabase implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource pool ? new Delayed(pool) : bean;
    }

    private static final class Delayed extends DelegatingDataSource {
        Delayed(DataSource pool) {
            super(pool);
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            try {
                Thread.sleep(ThreadLocalRandom.current().nextInt(15, 41));
                return connection;
            } catch (InterruptedException e) {
                connection.close();
                Thread.currentThread().interrupt();
                throw new SQLException("Interrupted while waiting for the database", e);
            }
        }
    }
}
