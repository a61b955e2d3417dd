const { Pool } = require("./pool");

const pool = new Pool(2);

exports.findUser = async function findUser(id) {
  const connection = await pool.acquire();
  const user = await connection.get(id);
  if (!user) return null;
  pool.release(connection);
  return user;
};
