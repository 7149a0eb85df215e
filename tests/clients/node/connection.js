module.exports = { host: "127.0.0.1", port: Number(process.env.PORT), user: "root", database: process.env.DATABASE };
